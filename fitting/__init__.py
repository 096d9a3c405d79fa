"""Studies, likelihoods, fits, cross-validation and reports."""

from fitting._datasets import Dataset, dataset, datasets

__all__ = [
    "Dataset",
    "dataset",
    "datasets",
]
