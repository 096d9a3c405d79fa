"""The numbers that a row of printed figures can name: measures of fit, parameters, tests and contrasts."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import betainc

import twinnet
from fitting._compare import Comparison
from fitting._printed import Contrast, Figures
from fitting._study import Study

Values = dict[str, float]

_ACROSS = np.linspace(0, 0.99, 100)  # at 1 nothing is redrawn, and scores that differ below it can meet


def recompute(section: Figures, row: str, study: Study, compare: Callable[[], Comparison]) -> Values:
    """Return our value for each figure in a row. The study is fitted only if the row needs that."""
    columns = section.printed[row]
    values = _measures(study, row, section.at, compare) if columns.keys() - section.contrasts.keys() else {}
    for column in columns:
        if column in section.contrasts:
            values[column] = _contrast(study, row, section.contrasts[column], section.at)
        elif column not in values:
            raise twinnet.unknown("measure", column, [*values, *section.contrasts])
    return values


def _measures(study: Study, row: str, at: Values, compare: Callable[[], Comparison]) -> Values:
    """Return all that is known of a hypothesis, of responding at "chance", or of the "data"."""
    if row in study.hypotheses:
        only_r = study.hypotheses[row].objective == "correlation" and not study.compile(row).names
        values = study.evaluate(row, "compiled", **at) if at or only_r else _fitted(study, row, compare())
        if "r" in values and len(study.parts) == 1:
            return values | {"p": _p_value(values["r"], len(study.conditions))}
        return values
    if row == "chance":
        nll = study.chance()["nll"]
        return {"nll": nll.sum(), "cv_nll": nll.mean()}
    if row == "data":
        return {"participants": len(set(study.responses.participant)), "conditions": len(study.conditions)}
    raise twinnet.unknown("hypothesis", row, [*study.hypotheses, "chance", "data"])


def _fitted(study: Study, hypothesis: str, comparison: Comparison) -> Values:
    """Return a fit's measures and parameters, and its test against each hypothesis nested in it."""
    measures = comparison.table.select_dtypes("number").loc[hypothesis]
    tests = {
        f"{name}[{test['restricted']}]": test[name]
        for test in twinnet.as_rows(comparison.tests.loc[lambda tests: tests["general"] == hypothesis])
        for name in ("chi2", "df", "p")
    }
    return study.values(comparison.fits[hypothesis]) | dict(measures) | tests


def _p_value(r: float, n: int) -> float:
    """Return the two-sided p of a correlation between n pairs: the t test, as an incomplete beta function."""
    return float(betainc(n / 2 - 1, 0.5, 1 - r * r))


def _contrast(study: Study, hypothesis: str, contrast: Contrast, at: Values) -> float:
    def difference(values: Values) -> float:
        predictions = study.predictions(hypothesis, **values)
        return _mean(predictions, contrast.of) - _mean(predictions, contrast.less)

    if contrast.across is None:
        return difference(at)
    differences = np.array([difference(at | {contrast.across: value}) for value in _ACROSS])
    return float(np.clip(0, differences.min(), differences.max()))


def _mean(predictions: pd.DataFrame, levels: dict[str, str]) -> float:
    """Return the mean raw score, or else the mean prediction, in the conditions that have these levels."""
    for factor, level in levels.items():
        if factor not in predictions:
            raise twinnet.unknown("factor", factor, predictions.columns)
        if level not in set(predictions[factor]):
            raise twinnet.unknown(f"level of {factor}", level, predictions[factor].unique())
        predictions = predictions[predictions[factor] == level]
    return float(predictions["score" if "score" in predictions else "predicted"].mean(skipna=False))
