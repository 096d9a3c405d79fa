"""Exact scores of causes: the counterfactual effect size model and its rivals."""

from cesm._judge import Judgment, UndefinedScore, compile, judge
from cesm._plots import plot_scores, plot_sweep
from cesm._samplers import SAMPLERS
from cesm._scores import SCORES
from cesm._trace import Traced, trace
from cesm._worlds import worlds

__all__ = [
    "SAMPLERS",
    "SCORES",
    "Judgment",
    "Traced",
    "UndefinedScore",
    "compile",
    "judge",
    "plot_scores",
    "plot_sweep",
    "trace",
    "worlds",
]
