"""Exact counterfactual reasoning from structural equations."""

from twinnet._errors import LimitError, TwinnetError, listing, suggestion, unknown

__all__ = [
    "LimitError",
    "TwinnetError",
    "listing",
    "suggestion",
    "unknown",
]
