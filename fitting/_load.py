"""Load a study."""

from collections.abc import Mapping
from os import PathLike
from typing import Literal

import pandas as pd

from fitting._study import Study
from fitting._study_file import read_study_file


def load(
    study: str | PathLike[str],
    data: str | PathLike[str] | pd.DataFrame | Literal[False] | None = None,
    parameters: Mapping[str, float] | None = None,
) -> Study:
    """Return the study in a file, or the ready study of that name.

    `data` is a path or a data frame to use in place of the study's own, or False to read none. A study
    without data has a condition for every combination of its levels, and can predict and simulate.
    `parameters` are fixed in every hypothesis, even where they were free.
    """
    return Study(read_study_file(study, parameters or {}), data)
