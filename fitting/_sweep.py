"""The fit as one parameter is swept."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fitting._fit import QUICK, Fit, effort_of, fit_surface
from fitting._fit_many import Run
from fitting._parameters import LINEAR, Parameter
from fitting._search import Effort, Surface
from fitting._ties import check_value


def sweep(surface: Surface, points: Sequence[float], fit: Fit | None, refit: bool, run: Run) -> pd.DataFrame:
    """Return the measures of fit at each value of the problem's last parameter.

    The others start from `fit`, and stay there unless `refit`. An undefined prediction gives NaN.
    """
    *others, name = surface.problem.names
    for value in points:
        check_value(name, value)
    points = [float(value) for value in points]
    if fit and refit:
        work = partial(_refitted, surface, fit, effort_of(run.starts, QUICK), run.seed)
        rows = run.each(work, points, f"Sweeping {name} of {fit.hypothesis}")
    else:
        held = [fit.parameters[other] for other in others] if fit else []
        rows = [surface.problem.describe(np.array([*held, x]), surface.statistics).measures for x in points]
    return pd.DataFrame({name: value} | row for value, row in zip(points, rows, strict=True))


def _refitted(surface: Surface, fit: Fit, effort: Effort, seed: int, value: float) -> dict[str, float]:
    *others, swept = surface.problem.parameters
    problem = replace(surface.problem, parameters=(*others, Parameter(swept.name, value, value, LINEAR)))
    warm = [values | {swept.name: value} for values in fit.optima]
    vector = problem.vector(warm[0])
    if not problem.undefined(vector):
        vector = problem.vector(
            fit_surface(replace(surface, problem=problem), effort, seed, warm, False).parameters
        )
    return problem.describe(vector, surface.statistics).measures
