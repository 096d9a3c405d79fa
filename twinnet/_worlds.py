"""Worlds: copies of a model's gates, with their exogenous variables shared or linked, under interventions."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from twinnet._circuit import Circuit
from twinnet._errors import LimitError, TwinnetError
from twinnet._factors import Graph
from twinnet._kernels._arithmetic import ONE
from twinnet._kernels._gates import (
    COLUMNS,
    DRAW,
    EQUAL,
    FALSE,
    KEEP,
    LEAST,
    LOOKUP,
    REDRAW,
    SAME,
    SELECT,
    TRUE,
)
from twinnet._kernels._jit import Ints
from twinnet._kernels._join import FIRST_THROW
from twinnet._language._chances import trace_chances
from twinnet._language._values import Gates, Value, moved, node_of
from twinnet._quantity import Operand, Quantity

if TYPE_CHECKING:
    from twinnet._model import Model

_MOST_SWITCHED = 2**22  # entries in the table of one switched variable
_INPUTS = np.array([0, 1, 1, 1, 0, 0])


class Target(NamedTuple):
    """A node whose values are 0 to size − 1. For an event they are no and yes."""

    node: int
    size: int = 2


class Setting(NamedTuple):
    """For each state of a switch, a place among a variable's states, or None to let the variable be."""

    name: str
    places: tuple[int | None, ...]
    switch: int = FALSE


class Evidence(NamedTuple):
    """Pairs of a node and its value, end to end, and the words for them in an error."""

    pairs: list[int]
    role: str = ""
    text: str = ""


@dataclass(frozen=True, eq=False)
class Link:
    """A set of exogenous variables: their nodes, and where their prior and their chances of being kept stand."""

    sources: Ints
    prior: int = 0
    keeps: int = 0


@dataclass(eq=False)
class World:
    """A copy of the gates. Of two settings for one variable, the earlier wins."""

    link: Link
    settings: tuple[Setting, ...]
    offset: int
    block: Ints
    drawn: list[int] | None = field(
        default=None
    )  # the natural value of each network variable, once it is used


class Worlds:
    """The worlds of one model on one circuit. `parameters` holds floats or quantities, in place of the defaults."""

    def __init__(self, model: Model, circuit: Circuit, parameters: Mapping[str, Operand]) -> None:
        self.model, self.circuit, self.equations = model, circuit, model._equations
        self.scope = {**model.parameters, **parameters}
        self.prior = self.equations.prior.trace(circuit, self.scope)
        self.gates = Gates(len(self.equations.nodes), len(self.equations.pool))
        self.throws = 0
        self.switches: list[int] = []
        self._weights, self._weight_count = [self.prior.numbers], len(self.prior)
        self._blocks = [self.equations.nodes.copy()]
        self.actual = World(Link(self.equations.draws), (), 0, self._blocks[0])
        self._worlds = {(self.actual.link, self.actual.settings): self.actual}
        self._used: list[World] = []
        self._tables: dict[tuple[object, ...], tuple[int, int]] = {}

    def branch(self) -> Worlds:
        """Return a copy to add worlds to, in which the evidence made so far still stands."""
        if self.actual.drawn is None:  # the copies share the actual world, so it must be whole
            self._draw_rows(self.actual)
        if self.gates.rows:
            self._blocks.append(self.gates.take())
        other = copy(self)
        other.gates = Gates(self.gates.count, self.gates.pooled)
        other.gates.store(self.gates.pool)
        for name in ("switches", "_weights", "_blocks", "_worlds", "_used", "_tables"):
            setattr(other, name, getattr(self, name).copy())
        return other

    def graph(self) -> Graph:
        """Return every gate so far."""
        self._blocks.append(self.gates.take())
        pool = (
            np.concatenate([self.equations.pool, self.gates.pool]) if self.gates.pool else self.equations.pool
        )
        return Graph(np.concatenate(self._blocks), pool, np.concatenate(self._weights))

    def prior_with(self, chances: Mapping[str, Quantity]) -> Quantity:
        """Return the prior with other chances of being true for some variables, which must be true-or-false roots."""
        prior, equations = self.prior.numbers.copy(), self.equations
        for name, chance in chances.items():
            if (
                (true := self.model.true_state(name)) is None
                or not self.model.is_root(name)
                or len(self._values(name)) != 2
            ):
                raise TwinnetError(f"{name} is not a root variable that is true or false by chance")
            first = equations.nodes[equations.draws[equations.draws_of[name][0]], 4]
            prior[first + true], prior[first + 1 - true] = chance.numbers[0], (1.0 - chance).numbers[0]
        return Quantity(self.circuit, prior)

    def link(self, keep: Operand, change: Operand, prior: Quantity | None = None) -> Link:
        """Return copies of the exogenous variables: each keeps its actual value, or is redrawn from `prior`.

        `keep` and `change` weigh the two, for all variables or for each. They must sum to 1, at least in the limit.
        """
        draws, count = self.equations.draws, len(self.equations.draws)
        weights = np.empty((count, 2), np.int64)
        weights[:, 0], weights[:, 1] = (
            self.circuit.quantity(change).numbers,
            self.circuit.quantity(keep).numbers,
        )
        keeps, priors = self._weigh(weights.ravel()), 0 if prior is None else self._weigh(prior.numbers)
        kept, redrawn = block = np.zeros((2, count, COLUMNS), np.int64)
        first, drawn = self._append(block.reshape(-1, COLUMNS)), self.equations.nodes[draws]
        kept[:, 0], kept[:, 1], kept[:, 4], kept[:, 5] = (
            KEEP,
            draws,
            np.arange(keeps, keeps + 2 * count, 2),
            drawn[:, 5] + 1,
        )
        redrawn[:, 0], redrawn[:, 1] = REDRAW, np.arange(first, first + count)
        redrawn[:, 4], redrawn[:, 5] = drawn[:, 4] + priors, drawn[:, 5]
        return Link(np.arange(first + count, first + 2 * count), priors, keeps)

    def xsm(self, s: Operand, prior: Quantity | None = None, limit: bool = True) -> Link:
        """Return the link of the Extended Structural Model, with the model's own stabilities in place of s.

        With `limit`, a stability of 1 is the limit towards 1.
        """
        keep = self.circuit.quantity(s)
        change = stability_complement(keep)
        if self.model.stability:
            own = np.zeros(len(self.equations.draws), np.int64)
            for place, name in enumerate(self.model.stability, 1):
                own[self.equations.draws_of[name]] = place
            keeps, changes = trace_chances(self.circuit, self.model._stability_formulas, self.scope)
            keep, change = (
                self.circuit.concatenate([keep, keeps])[own],
                self.circuit.concatenate([change, changes])[own],
            )
        return self.link(keep, change.or_vanishing() if limit else change, prior)

    def world(self, link: Link | None = None, settings: Iterable[Setting] = ()) -> World:
        """Return the world with these exogenous variables (the actual ones by default) and interventions."""
        link, settings = link or self.actual.link, tuple(settings)
        if (world := self._worlds.get((link, settings))) is None:
            world = self._worlds[link, settings] = self.another(link, settings)
        return world

    def another(self, link: Link, settings: tuple[Setting, ...]) -> World:
        """Return such a world with nodes of its own, even if it has been made before."""
        block = self.equations.nodes + self.gates.count * _INPUTS
        world = World(link, settings, self._append(block), block)
        block[self.equations.draws, 0], block[self.equations.draws, 1] = SAME, link.sources
        for name, places, switch in reversed(settings):
            node, values = node_of(self.equations.values[name]), self._values(name)
            if switch == FALSE and places[0] is not None:
                block[node] = SAME, self.gates.fixed(values[places[0]]), 0, 0, 0, 0
                continue
            natural = self.gates.rank(self.gates.add(*block[node].tolist()), values)
            if (key := (places, values)) not in self._tables:
                _check_switched(len(places), len(values))
                table = [value if place is None else values[place] for place in places for value in values]
                self._tables[key] = self.gates.store([len(values), *table]), len(values)
            block[node] = LOOKUP, switch, natural, 0, *self._tables[key]
        return world

    def switch(self, throws: int) -> int:
        """Return a switch, which rests in state 0. A table gives its answer under each throw of each switch in turn."""
        first, self.throws = FIRST_THROW + self.throws, self.throws + throws
        self.switches.append(self._choice([ONE, *range(-first, -first - throws, -1)]))
        return self.switches[-1]

    def selector(self, weights: Quantity) -> Target:
        """Return a switch whose states have these weights, to be asked about as a target or searched over."""
        return Target(self._choice(weights.numbers.tolist()), len(weights))

    def value(self, name: str, world: World) -> Value:
        """Return what a variable stands for in a world."""
        if world.drawn is None:
            self._draw_rows(world)
        value = self.equations.values[name]
        return value + world.offset if isinstance(value, int) else moved(value, world.offset)

    def state(self, name: str, world: World) -> Target:
        """Return the place of a variable's state among its states."""
        values = self._values(name)
        return Target(self.gates.rank(node_of(self.value(name, world)), values), len(values))

    def holds(self, places: Mapping[str, int], world: World) -> Target:
        """Return the event that some variables are in these of their states."""
        pairs = [
            (node_of(self.value(name, world)), self._values(name)[place]) for name, place in places.items()
        ]
        return self.all_of([number for pair in pairs for number in pair])

    def all_of(self, pairs: Sequence[int]) -> Target:
        """Return the event that each node has its value."""
        equal = [
            self.gates.add(EQUAL, node, self.gates.fixed(value))
            for node, value in zip(pairs[::2], pairs[1::2], strict=True)
        ]
        return Target(reduce(lambda a, b: self.gates.add(LEAST, a, b), equal or [TRUE]))

    def among(self, target: Target, values: Container[int]) -> Target:
        """Return the event that a target has one of these values."""
        return Target(self.gates.lookup([int(value in values) for value in range(target.size)], target.node))

    def seeing(self, settings: Iterable[Setting], world: World) -> Evidence:
        """Return the evidence that each variable is, of itself, in the state that its switch names."""
        matches = [self._match(self.state(name, world), places, switch) for name, places, switch in settings]
        return Evidence([number for node in matches for number in (node, 1)])

    def seeing_each(self, target: Target) -> Evidence:
        """Return the evidence of a new switch, each throw of which sees one value of a target."""
        return Evidence([self._match(target, (None, *range(target.size)), self.switch(target.size)), 1])

    def _match(self, target: Target, places: tuple[int | None, ...], switch: int) -> int:
        if (key := (places, target.size)) not in self._tables:
            _check_switched(len(places), target.size)
            table = [int(place in (None, state)) for place in places for state in range(target.size)]
            self._tables[key] = self.gates.store([target.size, *table]), 2
        return self.gates.add(LOOKUP, switch, target.node, FALSE, *self._tables[key])

    def _values(self, name: str) -> tuple[int, ...]:
        return tuple(self.equations.all_states(name).values())

    def _choice(self, weights: list[int]) -> int:
        return self.gates.add(DRAW, p=self._weigh(np.array(weights)), count=len(weights))

    def _weigh(self, numbers: Ints) -> int:
        self._weights.append(numbers)
        self._weight_count += len(numbers)
        return self._weight_count - len(numbers)

    def _append(self, block: Ints) -> int:
        if self.gates.rows:
            self._blocks.append(self.gates.take())
        self._blocks.append(block)
        self.gates.count += len(block)
        return self.gates.count - len(block)

    def _draw_rows(self, world: World) -> None:
        """Give a world's network variables their values, under the mechanism "independent".

        A row that an earlier world drew with the same exogenous variables keeps its value, and so does one that the
        link keeps. Any other is drawn afresh.
        """
        world.drawn, gates = [], self.gates
        if not self.equations.row_draws:
            return
        if self._used and self.model.mechanism is None:
            raise TwinnetError(
                f"{self.model.name} is a Bayesian network, and a query across worlds depends on its mechanism: choose "
                '"independent" (an exogenous variable for each row of a table) or "monotone" (one uniform draw for each variable)'
            )
        earlier = sorted(self._used, key=lambda other: other.link is world.link)
        for number, (node, parents) in enumerate(self.equations.row_draws):
            _, row, _, _, p, count = self.equations.nodes[node].tolist()
            value = gates.add(DRAW, row + world.offset, p=p + world.link.prior, count=count)
            kept = FALSE
            for other in earlier:
                same = [gates.add(EQUAL, parent + world.offset, parent + other.offset) for parent in parents]
                if other.link is not world.link:
                    keeps = (world.link.keeps or other.link.keeps) + 2 * int(
                        np.searchsorted(self.equations.draws, node)
                    )
                    same.append(kept := kept or gates.add(DRAW, p=keeps))
                assert other.drawn is not None
                unchanged = reduce(lambda a, b: gates.add(LEAST, a, b), same)
                value = gates.add(SELECT, unchanged, other.drawn[number], value, count=count)
            world.drawn.append(value)
            world.block[node] = SAME, value, 0, 0, 0, 0
        self._used.append(world)


def _check_switched(throws: int, states: int) -> None:
    if throws * states > _MOST_SWITCHED:
        raise LimitError(
            f"a variable with {states:,} states has too many to try each in turn: ask about others"
        )


def stability_complement(s: Quantity) -> Quantity:
    """Return 1 − s. Every run checks that s lies between 0 and 1."""
    return s.complement(_unstable)


def check_stability(s: float) -> None:
    """Refuse an s outside 0 to 1 now, and not at the first run."""
    if not 0 <= s <= 1:
        raise _unstable(0, s, None)


def _unstable(_: int, value: float, __: object) -> TwinnetError:
    return TwinnetError(f"the stability s must lie between 0 and 1, not {value:.12g}")
