"""A million rows

The whole process `twinnet fit`, on a file of a million simulated rows. The answers are three from each of a
million participants, fitted by the four order-effects hypotheses. The ratings are on a slider, to six digits,
so that few cells repeat.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import fitting
from benchmarks.measure import TWINNET, Result, Target, duration, process

ROWS = 1_000_000
RATINGS = """
model = "three-urns"
given = "low & mid & high"
effect = "win"
cause = "{urn}"
data = { participant = "id", response = "rating", slider = [0, 100] }
hypotheses.cesm = { predict = "cesm", set.s = 0.73 }
"""


def run(seed: int) -> Result:
    rng = np.random.default_rng(seed)
    design = fitting.load("order-effects", data=False)
    answers = design.simulate("backtracking-sequential", participants=ROWS // 8, seed=seed, s=0.9, tau=0.32, keep=0.66)
    urn = rng.integers(3, size=ROWS)
    ratings = pd.DataFrame({"id": np.arange(ROWS) // 3, "urn": np.array(["low", "mid", "high"])[urn]})
    ratings["rating"] = rng.normal(np.array([50, 75, 30])[urn], 20).clip(0, 100).round(4)

    rows, targets = [], []
    with tempfile.TemporaryDirectory() as folder:
        data, slider = Path(folder, "data.csv"), Path(folder, "slider.toml")
        slider.write_text(RATINGS)
        for name, study, frame in (("answers", "order-effects", answers), ("ratings", slider, ratings)):
            frame.to_csv(data, index=False)
            done = process(TWINNET, "fit", study, "--data", data, "--jobs", "1")
            rows.append({"data": name, "time": duration(done.seconds), "peak memory, MB": done.megabytes})
            targets.append(Target(f"A million rows of {name}, seconds", done.seconds, at_most=30))
            targets.append(Target(f"A million rows of {name}, MB", done.megabytes, at_most=2000))
    return Result(rows, targets)
