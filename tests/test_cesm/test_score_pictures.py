"""The pictures of scores hold the closed-form values of two conjunctive urns, the right way round."""

import numpy as np
import pandas as pd
import pytest

import cesm
import twinnet

URNS = twinnet.Model({"green": "p", "blue": "q", "win": "green & blue"}, parameters={"p": 0.2, "q": 0.6})
JUDGMENT = {"effect": "win", "given": "green & blue"}


def conjunctive(cause, other):
    return np.sqrt(other * (1 - cause) / (1 - cause * other))


def test_bars_are_the_scores_by_cause():
    [axes] = cesm.plot_scores(cesm.judge(URNS, **JUDGMENT, scores=["cesm", "delta_p"], s=0)).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["green", "blue"]
    widths = [bar.get_width() for bar in axes.patches]
    assert widths == pytest.approx([conjunctive(0.2, 0.6), conjunctive(0.6, 0.2), 0.6, 0.2])


def test_an_undefined_score_is_labelled_so():
    [axes] = cesm.plot_scores(pd.DataFrame({"cesm": [np.nan, 0]}, index=["a", "b"])).axes
    assert [text.get_text() for text in axes.texts] == ["undefined", "0.000"]


def test_lines_are_the_scores_against_s():
    s = np.linspace(0, 0.9, 4)
    green, _ = cesm.plot_sweep(cesm.compile(URNS, **JUDGMENT), s=s).axes[0].lines
    assert green.get_ydata() == pytest.approx(conjunctive(s + (1 - s) * 0.2, s + (1 - s) * 0.6))


def test_a_heat_map_has_the_first_parameter_across():
    p, q = np.array([0.1, 0.5, 0.9]), np.array([0.2, 0.7])
    green = cesm.plot_sweep(cesm.compile(URNS, **JUDGMENT), p=p, s=0, q=q).axes[0]
    assert (green.get_title(), green.get_xlabel(), green.get_ylabel()) == ("green", "p", "q")
    np.testing.assert_allclose(green.collections[0].get_array(), conjunctive(p, q[:, None]))
