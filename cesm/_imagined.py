"""The probabilities that the scores are formulas over, for all causes at once.

Each cause gets a switch. A throw of it sees the cause in one setting, or puts it in one, and twinnet answers under
every throw in one pass.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

import numpy as np

from cesm._samplers import Question, Sampler, actual, marked, prior
from cesm._scene import Cause, Scene
from twinnet import Evidence, Link, Quantity, Setting, Target, Worlds

Places: TypeAlias = tuple[int, ...] | None
Throw: TypeAlias = tuple[Places, ...]
"""The setting that is seen, and then the one that is made in each world asked about. None leaves the cause be."""


class Split(NamedTuple):
    """The weights of an event and of its complement. Each is a sum, since subtracting near 1 loses every digit."""

    yes: Quantity
    no: Quantity

    @property
    def variance(self) -> Quantity:
        return self.yes * self.no

    def minus(self, other: "Split") -> Quantity:
        """Return yes · other.no − no · other.yes: for probabilities, the difference, exact near 0 and near 1."""
        return (self.yes * other.no).difference(self.no * other.yes)


@dataclass(frozen=True)
class Imagined:
    """The imagined worlds of one sampler at one stability. C is a cause and E the effect."""

    scene: Scene
    sampler: Sampler
    s: Quantity
    wrap: Callable[[Sampler], Sampler]  # averages a sampler over a forecast, if there is one

    @cached_property
    def with_cause(self) -> Split:
        """P(E, C) and P(¬E, C)."""
        return Split(*(side[self._places.actual] for side in self._seen))

    @cached_property
    def without_cause(self) -> Split:
        """P(E, ¬C) and P(¬E, ¬C)."""
        return Split(*(self._total(side[self._places.others]) for side in self._seen))

    @cached_property
    def cause(self) -> Split:
        """P(C) and P(¬C)."""
        return Split(self.with_cause.yes + self.with_cause.no, self.without_cause.yes + self.without_cause.no)

    @cached_property
    def effect(self) -> Split:
        """P(E) and P(¬E)."""
        return Split(self.with_cause.yes + self.without_cause.yes, self.with_cause.no + self.without_cause.no)

    @cached_property
    def do_cause(self) -> Split:
        """P(E | do(C)) and its complement."""
        return Split(*(side[self._places.actual] for side in self._made))

    @cached_property
    def do_not_cause(self) -> Split:
        """P(E | do(¬C)) and its complement."""
        return Split(*(self._averaged(side[self._places.others]) for side in self._made))

    @cached_property
    def actual_without_cause(self) -> Quantity:
        """P(¬E under do(¬C)) in the actual world."""
        table = self._ask(actual, lambda cause: [(None, other) for other in cause.others])
        return self._averaged(table[::2] / (table[::2] + table[1::2]))

    @cached_property
    def restored(self) -> Split:
        """P(E under do(C), ¬C, ¬E) and P(¬E under do(C), ¬C, ¬E)."""
        table = self._ask(
            self._imagine, lambda cause: [(other, None, cause.actual) for other in cause.others]
        )
        return Split(self._total(table[1::4]), self._total(table[::4]))

    @cached_property
    def decisive(self) -> Quantity:
        """The worlds, with their changes marked, where E holds under do(C) and fails under do(¬C)."""
        return self._total(
            self._ask(marked, lambda cause: [(None, other, cause.actual) for other in cause.others])[1::4]
        )

    @cached_property
    def beforehand(self) -> "Imagined":
        """The prior, with C and E read as "is true"."""
        return Imagined(self.scene.as_true(), prior, self.s, self.wrap)

    @cached_property
    def _table(self) -> Quantity:
        def throws(cause: Cause) -> list[Throw]:
            return [throw for one in (cause.actual, *cause.others) for throw in ((one, None), (None, one))]

        return self._ask(self._imagine, throws)

    @cached_property
    def _seen(self) -> Split:
        return Split(self._table[1::4], self._table[::4])

    @cached_property
    def _made(self) -> Split:
        yes, no = self._table[3::4], self._table[2::4]
        return Split(yes / (total := yes + no), no / total)  # only a sample's total is not 1 already

    @cached_property
    def _places(self) -> "_Places":
        owners = [number for number, cause in enumerate(self.scene.causes) for _ in cause.others]
        others = np.arange(1, len(owners) + 1) + (owner := np.array(owners, np.int64))
        count = np.arange(len(self.scene.causes))
        return _Places(np.searchsorted(owner, count) + count, others, owner)

    @cached_property
    def _shares(self) -> Quantity:
        """P(setting | ¬C) for each other setting."""
        return (self._seen.yes + self._seen.no)[self._places.others] / self.cause.no[self._places.owner]

    def _total(self, by_other_setting: Quantity) -> Quantity:
        return by_other_setting.sum_by(self._places.owner, len(self.scene.causes))

    def _averaged(self, by_other_setting: Quantity) -> Quantity:
        total = self._total(self._shares * by_other_setting)
        return (
            total if all(cause.others for cause in self.scene.causes) else self.cause.no.where(total, np.nan)
        )

    def _imagine(self, scene: Scene, question: Question) -> Quantity:
        return self.wrap(self.sampler)(scene, self.s, question)

    def _ask(
        self, answer: Callable[[Scene, Question], Quantity], throws: Callable[[Cause], list[Throw]]
    ) -> Quantity:
        """Return table[cause and throw, whether E holds in each world of the throw]."""
        tables = []
        for causes in _groups(self.scene.causes):
            if listed := [(cause, own) for cause in causes if (own := throws(cause))]:
                table = answer(self.scene, partial(_switched, self.scene, listed))
                tables.append(table[2 ** (len(listed[0][1][0]) - 1) :])
        return tables[0] if len(tables) == 1 else self.s.circuit.concatenate(tables)


class _Places(NamedTuple):
    """Among all the causes' settings: each cause's actual one, the other ones, and the cause of each of those."""

    actual: np.typing.NDArray[np.int64]
    others: np.typing.NDArray[np.int64]
    owner: np.typing.NDArray[np.int64]


def _groups(causes: Sequence[Cause]) -> Iterator[list[Cause]]:
    """Yield runs of single causes, and plural ones alone: their switches would tie far-off variables together."""
    run: list[Cause] = []
    for cause in causes:
        if run and (len(cause.names) > 1 or len(run[-1].names) > 1):
            yield run
            run = []
        run.append(cause)
    yield run


def _switched(
    scene: Scene, listed: list[tuple[Cause, list[Throw]]], worlds: Worlds, link: Link | None
) -> tuple[list[Target], list[Evidence]]:
    """Ask whether the effect holds in each world that the throws make. The first of them is the one that is seen."""
    columns: list[list[Setting]] = [[] for _ in listed[0][1][0]]
    for cause, throws in listed:
        switch = worlds.switch(len(throws))
        for settings, column in zip(columns, zip(*throws, strict=True), strict=True):
            if any(column):
                for k, name in enumerate(cause.names):
                    settings.append(
                        Setting(name, (None, *[one[k] if one else None for one in column]), switch)
                    )
    seen, *made = columns
    asked = [worlds.world(link, settings) for settings in made]
    return [worlds.holds(scene.effect, world) for world in asked], [worlds.seeing(seen, asked[0])]
