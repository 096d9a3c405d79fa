"""Studies, likelihoods, fits, cross-validation and reports."""

from fitting._compare import Comparison, stacked
from fitting._datasets import Dataset, dataset, datasets
from fitting._fit import Fit
from fitting._load import load
from fitting._study import Study
from fitting._study_file import ready_studies

__all__ = [
    "Comparison",
    "Dataset",
    "Fit",
    "Study",
    "dataset",
    "datasets",
    "load",
    "ready_studies",
    "stacked",
]
