"""Least squares and Pearson's r on a circuit, over the places where `present` is 1."""

from collections.abc import Sequence

import numpy as np

from twinnet import Quantity

_COLLINEAR = 1e-20  # a predictor adds nothing if only this share of its sum of squares is new


def linear_map(predictors: Sequence[Quantity], y: Quantity, present: Quantity) -> tuple[Quantity, Quantity]:
    """Return the best line's value at every place, and its intercept and weights. By Gram-Schmidt."""
    circuit = y.circuit
    line, weights = circuit.quantity(0.0), circuit.quantity(0.0)
    basis: list[tuple[Quantity, Quantity, Quantity]] = []
    columns = [circuit.constant(np.ones(len(y))), *predictors]
    for column, unit in zip(columns, np.eye(len(columns)), strict=True):
        new, recipe = column, circuit.constant(unit)
        for earlier, its_recipe, projector in basis:
            overlap = new.dot(projector)
            new, recipe = new - overlap * earlier, recipe - overlap * its_recipe
        squares = new.dot(new * present)
        useful = squares > _COLLINEAR * column.dot(column * present)
        projector = useful * present * new / useful.where(squares, 1.0)
        basis.append((new, recipe, projector))
        amount = y.dot(projector)
        line, weights = line + amount * new, weights + amount * recipe
    return line, weights


def correlation(x: Quantity, y: Quantity, present: Quantity) -> tuple[Quantity, Quantity]:
    """Return Pearson's r and 1, or 0 and 0 if x or y is the same everywhere."""
    count = present.sum().maximum(1.0)
    dx, dy = (present * (z - z.dot(present) / count) for z in (x, y))
    defined = (dx.dot(dx) > _COLLINEAR * x.dot(x)) * (dy.dot(dy) > _COLLINEAR * y.dot(y))
    return defined * dx.dot(dy) / defined.where(dx.dot(dx) * dy.dot(dy), 1.0).sqrt(), defined
