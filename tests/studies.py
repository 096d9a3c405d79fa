"""Small studies for the tests of fitting. The files in tests/inputs hold 32 simulated participants."""

from importlib.resources import files
from pathlib import Path

import pandas as pd

import fitting

INPUTS = Path(__file__).parent / "inputs"
ORDER_EFFECTS = (files("twinnet_data") / "studies" / "order-effects.toml").read_text(encoding="utf-8")
CODES = "codes = { yes = 1, no = -1, unsure = 0 }"

# The prediction is a free number in each of two groups, so that every fit has a closed form.
COINS = """
[data]
response = "answer"
codes = { yes = 1, no = 0 }

[factors.group]
a = { predict = "p_a" }
b = { predict = "p_b" }

[hypotheses]
apart = { free = ["p_a", "p_b"], set.tau = 0.25 }
alike = { free = ["p"], set = { tau = 0.25, p_a = "p", p_b = "p" } }
"""

URNS = """
model = "three-urns"
given = "low & mid & high"
effect = "win"
"""


def study(folder, text, data=None, name="study"):
    """Write a study file and load it. A dictionary of columns stands for a data frame."""
    path = folder / f"{name}.toml"
    path.write_text(text, encoding="utf-8")
    return fitting.load(path, data=pd.DataFrame(data) if isinstance(data, dict) else data)


def coins(a=(30, 10), b=(12, 28)):
    """So many yes and no in each group."""
    answers = [1] * a[0] + [0] * a[1] + [1] * b[0] + [0] * b[1]
    return {"group": ["a"] * sum(a) + ["b"] * sum(b), "answer": answers}
