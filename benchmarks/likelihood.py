"""One order-effects likelihood, and the whole of Table 1

The Backtracking-Sequential hypothesis of Navarre et al. on the 320 participants of Gerstenberg et al. (2013),
through `study.nll` with all ten free parameters. The peer is written by hand in pgmpy: it builds the two twin
networks, and asks each distinct query once, of at most 104. Larger data sets repeat each participant.

Table 1 is the whole process `twinnet fit order-effects --cv`: four hypotheses, each fitted to all the data
and to eight folds. Its ratio is its time in pgmpy likelihoods, so there less is better.
"""

from collections import Counter
from functools import partial

import pandas as pd

import fitting
import twinnet
from benchmarks import peer_pgmpy
from benchmarks.measure import TWINNET, Result, Row, Target, agree, duration, process, seconds, shared_file

HYPOTHESIS = "backtracking-sequential"
POINT = {"s": 0.99, "tau": 0.32, "keep": 0.66}


def run(seed: int) -> Result:
    answers = pd.read_csv(shared_file("gerstenberg2013/experiment_2.csv"))
    values = dict(twinnet.load("firing-squad").parameters) | POINT
    free = {name: value for name, value in values.items() if name != "beta_C"}  # it is tied to beta_B
    counts = Counter(answers[["question", "structure", "order", *"ACD"]].itertuples(index=False, name=None))
    expected, queries = peer_pgmpy.nll(counts, values)
    peer = seconds(lambda: peer_pgmpy.nll(counts, values), budget=1)

    rows: list[Row] = []
    times = []
    for copies in (1, 10, 300):
        data = pd.concat([answers] * copies, ignore_index=True).assign(Participant=range(copies * len(answers)))
        likelihood = partial(fitting.load("order-effects", data=data).nll, HYPOTHESIS, engine="compiled", **free)
        agree(likelihood() / copies, expected, within=1e-6)
        times.append(seconds(likelihood))
        rows.append({"work": f"one likelihood, {len(data):,} participants", "twinnet": duration(times[-1])})
    rows[0] |= {f"pgmpy, {queries} queries": duration(peer), "ratio": peer / times[0]}

    table = process(TWINNET, "fit", "order-effects", "--cv", "--seed", str(seed)).seconds
    rows.append({"work": "Table 1 with cross-validation", "twinnet": duration(table), "ratio": table / peer})
    targets = [
        Target("One likelihood, against pgmpy", peer / times[0], at_least=1000),
        Target("Its time with 300 times the participants, as a multiple", times[-1] / times[0], at_most=1.5),
        Target("Table 1 with cross-validation, in pgmpy likelihoods", table / peer, at_most=100),
    ]
    return Result(rows, targets)
