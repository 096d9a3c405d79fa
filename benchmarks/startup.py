"""A whole process

`twinnet ask` on the firing squad, from start to exit, beside a process that only imports `pgmpy.inference`.
Each is the best of five. The first run after installing compiles the kernels, which numba then keeps on disk;
it is measured once, with an empty `NUMBA_CACHE_DIR`.
"""

import sys
import tempfile

from benchmarks.measure import TWINNET, Process, Result, Target, duration, process

ASK = [TWINNET, "ask", "firing-squad", "D", "--given", "A & B & C & D", "--suppose", "!B"]


def best(*command: str) -> Process:
    return min((process(*command) for _ in range(5)), key=lambda run: run.seconds)


def run(seed: int) -> Result:
    with tempfile.TemporaryDirectory() as cache:
        first = process(*ASK, NUMBA_CACHE_DIR=cache)
    ours, theirs = best(*ASK), best(sys.executable, "-c", "import pgmpy.inference")
    runs = {"`twinnet ask`, the first time": first, "`twinnet ask`": ours, "`import pgmpy.inference`": theirs}
    rows = [{"process": name, "time": duration(r.seconds), "peak MB": r.megabytes} for name, r in runs.items()]
    ratio = theirs.seconds / ours.seconds
    return Result(rows, [Target("A whole `twinnet ask`, against importing pgmpy", ratio, at_least=2)])
