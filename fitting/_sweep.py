"""The fit as one parameter is swept."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fitting._fit import QUICK, Fit, fit_surface
from fitting._fit_many import Run
from fitting._parameters import LINEAR, Parameter
from fitting._search import Effort, Surface
from fitting._ties import check_value
from twinnet import TwinnetError


def sweep(surface: Surface, points: Sequence[float], fit: Fit | None, refit: bool, run: Run) -> pd.DataFrame:
    """Return the measures of fit at each value of the problem's last parameter.

    The others start from `fit`, and stay there unless `refit`. A value at which there is no prediction,
    as when it makes the evidence impossible, gives NaN and a warning.
    """
    problem = surface.problem
    name = problem.names[-1]
    for value in points:
        check_value(name, value)
    points = [float(value) for value in points]
    work = partial(_measures, surface, fit, run.effort(QUICK) if fit and refit else None, run.seed)
    results = run.each(work, points, f"Sweeping {name} of {problem.hypothesis}", refit)
    if reasons := [result for result in results if isinstance(result, str)]:
        if len(reasons) == len(results):
            raise TwinnetError(reasons[0])
        warnings.warn(f"no fit at {len(reasons)} of the values of {name}: {reasons[0]}", stacklevel=3)
    rows: list[dict[str, float]] = [{} if isinstance(result, str) else result for result in results]
    column = f"parameter.{name}" if any(name in row for row in rows) else name
    return pd.DataFrame({column: value} | row for value, row in zip(points, rows, strict=True))


def _measures(
    surface: Surface, fit: Fit | None, effort: Effort | None, seed: int, value: float
) -> dict[str, float] | str:
    """Return the measures at one value, or the reason that there are none."""
    problem = surface.problem
    *others, swept = problem.parameters
    vector = np.array([*(fit.parameters[other.name] for other in others if fit), value])
    try:
        if fit and effort:
            pinned = replace(problem, parameters=(*others, Parameter(swept.name, value, value, LINEAR)))
            warm = [values | {swept.name: value} for values in fit.optima]
            vector = problem.vector(fit_surface(replace(surface, problem=pinned), effort, seed, warm, False).parameters)
        measures = problem.describe(vector, surface.statistics).measures
        if np.isnan(list(measures.values())).all():
            problem.check_defined(vector)
    except TwinnetError as error:
        return str(error)
    return measures
