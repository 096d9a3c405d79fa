"""Copies of a model's gates, for another world. `_gates` has the layout of a node."""

import numpy as np

from twinnet._kernels._gates import COLUMNS, FALSE, KEEP, REDRAW, SAME
from twinnet._kernels._jit import Ints, kernel


@kernel
def shifted(nodes: Ints, offset: int) -> Ints:
    """Return a copy of the nodes that is to be numbered from `offset`."""
    block = np.empty(nodes.shape, np.int64)
    for node in range(len(nodes)):
        for column in range(COLUMNS):
            block[node, column] = nodes[node, column] + offset * (1 <= column <= 3)
    return block


@kernel
def alias(block: Ints, rows: Ints, sources: Ints) -> None:
    """Make some rows of a block the same as other nodes."""
    for k in range(len(rows)):
        row = block[rows[k]]
        row[0], row[1], row[2], row[3] = SAME, sources[k], FALSE, FALSE


@kernel
def linked(nodes: Ints, draws: Ints, first: int, keeps: int, prior: int) -> Ints:
    """Return gates, numbered from `first`, that keep each draw or not, and then gates that redraw what is not kept.

    Their weights stand at `keeps`, two for each draw, and at `prior`, laid out as the model's own.
    """
    block = np.zeros((2 * len(draws), COLUMNS), np.int64)
    for k in range(len(draws)):
        kept, redrawn, drawn = block[k], block[len(draws) + k], nodes[draws[k]]
        kept[0], kept[1], kept[4], kept[5] = KEEP, draws[k], keeps + 2 * k, drawn[5] + 1
        redrawn[0], redrawn[1], redrawn[4], redrawn[5] = REDRAW, first + k, prior + drawn[4], drawn[5]
    return block
