"""The CESM of every cause, from the equations' text

Majorities of 3 and 12, and the 51 weighted votes of the electoral college, with random priors. twinnet parses
the text, and then compiles and runs `cesm.compile`; the column for `cesm.judge` adds the DataFrame. The peer
draws 500,000 imagined worlds in numpy, with no loop over them, and must come within 0.02 of the exact scores.
The sweep takes 101 values of s from 0 to 0.9: one batch in twinnet, and 101 runs of the peer.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

import cesm
import twinnet
from benchmarks import peer_numpy
from benchmarks.measure import Result, Target, agree, duration, margins, once, seconds
from benchmarks.problems import Vote, vote

SAMPLES = 500_000
GRID = np.linspace(0, 0.9, 101)


def compare(problem: Vote, rng: np.random.Generator) -> dict[str, object]:
    equations, given, sampled = problem.equations(), problem.given(), []

    def ours(s: ArrayLike) -> NDArray[np.float64]:
        return cesm.compile(twinnet.Model(equations), effect="win", given=given)(s=s)[..., 0]

    def theirs(s: float) -> NDArray[np.float64]:
        return peer_numpy.cesm(problem, s, SAMPLES, rng)

    agree(ours(0.73), theirs(0.73), within=0.02)
    one, peer = seconds(lambda: ours(0.73)), seconds(lambda: theirs(0.73))
    sweep, peer_sweep = seconds(lambda: ours(GRID)), once(lambda: sampled.extend(map(theirs, GRID)))
    agree(ours(GRID), sampled, within=0.02)
    return {
        "causes": len(problem.weights),
        "twinnet": duration(one),
        "judge": duration(seconds(lambda: cesm.judge(twinnet.Model(equations), effect="win", given=given))),
        "numpy": duration(peer),
        "ratio": peer / one,
        "twinnet, sweep": duration(sweep),
        "numpy, sweep": duration(peer_sweep),
        "ratio, sweep": peer_sweep / sweep,
    }


def run(seed: int) -> Result:
    rng = np.random.default_rng(seed)
    rows = [compare(vote(size, rng), rng) for size in (3, 12, 51)]
    swept = min(row["ratio, sweep"] for row in rows)
    targets = [
        *margins("CESM of every cause, against sampling", [row["ratio"] for row in rows], 20, 5),
        Target("CESM of 51 states, against sampling", rows[-1]["ratio"], at_least=10),
        Target("CESM over 101 values of s, against sampling, worst case", swept, at_least=500),
    ]
    return Result(rows, targets)
