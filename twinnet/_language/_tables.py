"""Variables written as tables: of states, or of states given parents, as in a Bayesian network."""

import math
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from numbers import Real
from typing import Any, NamedTuple, cast

import numpy as np

from twinnet._errors import TwinnetError, listing, unknown
from twinnet._kernels._gates import DRAW, FALSE
from twinnet._language._chances import TOLERANCE, Prior, outside, wrong_sum
from twinnet._language._values import Gates, Number, State, Text, Value
from twinnet._limits import MAX_MEMORY, too_large

MECHANISMS = ("independent", "monotone")
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


class RowDraw(NamedTuple):
    """A network's variable with an exogenous variable for each row. Only the rows that some world uses are drawn."""

    node: int
    row: int  # the node for the row that its parents pick
    place: int  # among the model's draws
    weights: int
    states: int
    parents: tuple[int, ...]


def is_network_table(definition: Mapping[Any, Any]) -> bool:
    """Return whether a mapping holds rows of probabilities, and not one probability for each state."""
    return isinstance(definition.get("rows"), list | tuple | np.ndarray)


def read_labels(written: Sequence[object], where: str, text_stays: bool = False) -> list[State]:
    """Return the labels of states. Text that spells a whole number is that number, unless `text_stays`."""
    labels: list[State] = []
    for label in written:
        if isinstance(label, bool | np.bool_):
            labels.append(bool(label))
        elif isinstance(label, Real) and label % 1 == 0:
            labels.append(int(cast(float, label)))
        elif not text_stays and _WHOLE.fullmatch(str(label)):
            labels.append(int(str(label)))
        else:
            labels.append(str(label))
    if not labels:
        raise TwinnetError(f"{where}: a table needs at least one state")
    if len(set(labels)) < len(labels) or len(set(map(str, labels))) < len(labels):
        raise TwinnetError(f"{where}: a state is listed twice in {listing(labels)}")
    return labels


def labelled(gates: Gates, node: int, labels: list[State]) -> tuple[Value, dict[State, int]]:
    """Return the value of a variable whose `node` is a place in `labels`, and its own node's value in each state."""
    spelled = [str(label) for label in labels]
    if sorted(label.lower() for label in spelled) == ["false", "true"]:
        values = [int(label.lower() == "true") for label in spelled]
    elif all(_WHOLE.fullmatch(label) for label in spelled):
        values = [int(label) for label in spelled]
    else:
        return Text(node, tuple(spelled)), {label: place for place, label in enumerate(labels)}
    if values != list(range(len(values))):
        node = gates.lookup(values, node)
    states = dict(zip(labels, values, strict=True))
    return node if set(values) <= {0, 1} else Number([(node, 1, min(values), max(values))], 0), states


def read_network_table(definition: Mapping[Any, Any], where: str) -> dict[str, Any]:
    """Return a network's table as plain lists, having checked its form."""
    for key in definition:
        if key not in ("states", "parents", "rows"):
            raise TwinnetError(f"{where}: {unknown('key', key, ('states', 'parents', 'rows'))}")
    states, parents = definition.get("states"), definition.get("parents", [])
    if not isinstance(states, list | tuple) or not isinstance(parents, list | tuple):
        raise TwinnetError(f'{where}: "states" and "parents" must be lists')
    if not all(isinstance(parent, str) for parent in parents) or len(set(parents)) < len(parents):
        raise TwinnetError(f'{where}: "parents" must list different names')
    try:
        rows = np.array(definition["rows"], float)
    except (TypeError, ValueError, OverflowError):
        rows = np.empty(0)
    if rows.ndim != 2 or rows.shape[1] != len(states):
        raise TwinnetError(f"{where}: each row must be a list of {len(states)} numbers, one for each state")
    return {"states": read_labels(states, where, text_stays=True), "parents": list(parents), "rows": rows.tolist()}


def draw_from_rows(
    gates: Gates,
    prior: Prior,
    rows: list[list[float]],
    parents: list[tuple[int, int]],
    monotone: bool,
    where: str,
    name: str,
) -> int:
    """Return a node for the place of a network variable's state.

    `parents` holds a node for the place of each parent's state, and how many there are; the last varies fastest.
    """
    if len(rows) != (count := math.prod(size for _, size in parents)):
        raise TwinnetError(f"{where}: its parents' states need {count} rows, not {len(rows)}")
    for number, chances in enumerate(rows, 1):
        for chance in chances:
            if not 0 <= chance <= 1:
                raise TwinnetError(f"{where}, row {number}: {outside(chance)}")
        if abs(sum(chances) - 1) > TOLERANCE:
            raise wrong_sum(f"{where}, row {number}", name, sum(chances))
    row, count = FALSE, 1
    for node, size in parents:
        row = gates.whole(Number([(row, size, 0, count - 1), (node, 1, 0, size - 1)], 0), 1)[0] if row else node
        count *= size
    if not monotone or not parents:
        places = [prior.table(list(chances), where, name) for chances in rows]
        return gates.add(DRAW, row, p=places[0], count=len(rows[0]))
    cuts = [_cumulative(chances) for chances in rows]
    ends = sorted({Fraction(0)}.union(*cuts))
    if (need := 8 * len(rows) * len(ends)) > MAX_MEMORY / 16:
        raise too_large(f"{where}: its monotone mechanism", 16 * need, MAX_MEMORY, 'Use the mechanism "independent".')
    widths = prior.table([float(end - start) for start, end in pairwise(ends)], where, name)
    place = {end: number for number, end in enumerate(ends)}
    lengths = np.diff([[0] + [place[cut] for cut in row_cuts] for row_cuts in cuts])
    table = np.repeat(np.tile(np.arange(len(rows[0])), len(rows)), lengths.ravel())
    return gates.lookup(table.tolist(), row, gates.add(DRAW, p=widths, count=len(ends) - 1), len(ends) - 1)


def _cumulative(chances: list[float]) -> list[Fraction]:
    """Return a row's running totals, in decimals as written, so that 0.1 + 0.2 and 0.3 are one cut."""
    totals = list(accumulate(Fraction(repr(chance)) for chance in chances))
    return totals if totals[-1] == 1 else [total / totals[-1] for total in totals]
