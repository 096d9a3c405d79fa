"""The probabilities that the scores are formulas over, for all causes at once.

Each cause gets a switch. A throw of it sees the cause in one setting, or puts it in one, and twinnet answers under
every throw in one pass.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

from cesm._samplers import Question, Sampler, actual, marked, prior
from cesm._scene import Cause, Scene
from twinnet import Link, Quantity, Setting, Target, Worlds

Places: TypeAlias = tuple[int, ...] | None
Throw: TypeAlias = tuple[Places, ...]
"""The setting that is seen, and then the one that is made in each world asked about. None leaves the cause be."""
Throws: TypeAlias = Callable[[Places, Sequence[Places]], list[Throw]]
"""Gives a cause's throws from its actual setting and its others."""


class Split(NamedTuple):
    """The weights of an event and of its complement. Each is a sum, since subtracting near 1 loses every digit."""

    yes: Quantity
    no: Quantity

    @property
    def total(self) -> Quantity:
        return self.yes + self.no

    def shares(self) -> "Split":
        """Return the two weights over their total."""
        total = self.total
        return Split(self.yes / total, self.no / total)

    @property
    def variance(self) -> Quantity:
        return self.yes * self.no

    def minus(self, other: "Split") -> Quantity:
        """Return yes · other.no − no · other.yes: for probabilities, the difference, exact near 0 and near 1."""
        return (self.yes * other.no).difference(self.no * other.yes)


class Chances(NamedTuple):
    """What one pass over the imagined worlds says about each cause C and the effect E."""

    with_cause: Split  # P(E, C) and P(¬E, C)
    without_cause: Split  # P(E, ¬C) and P(¬E, ¬C)
    cause: Split  # P(C)
    effect: Split  # P(E)
    do_cause: Split  # P(E | do(C))
    do_not_cause: Split  # P(E | do(¬C))
    shares: Quantity  # P(setting | ¬C), for each other setting of each cause

    @property
    def delta_p(self) -> Quantity:
        return self.do_cause.minus(self.do_not_cause)


class Imagined:
    """The imagined worlds of one sampler at one stability. `wrap` averages a sampler over the forecast, if any."""

    def __init__(
        self, scene: Scene, sampler: Sampler, s: Quantity, wrap: Callable[[Sampler], Sampler]
    ) -> None:
        self.scene, self.sampler, self.s, self.wrap = scene, sampler, s, wrap
        self._owners = [number for number, cause in enumerate(scene.causes) for _ in cause.settings[1:]]
        self._counts = {len(cause.settings) - 1 for cause in scene.causes}

    @cached_property
    def chances(self) -> Chances:
        def throws(own: Places, others: Sequence[Places]) -> list[Throw]:
            return [throw for one in (own, *others) for throw in ((one, None), (None, one))]

        table = self._ask(
            self._imagine, throws
        )  # for each setting: ¬E and E when it is seen, and when it is made
        owners = self._owners
        starts = accumulate([len(cause.settings) for cause in self.scene.causes[:-1]], initial=0)
        own, other = (
            table.columns(4, list(starts)),
            table.columns(4, [k + owner for k, owner in enumerate(owners, 1)]),
        )
        with_cause, without_cause = Split(own[1], own[0]), Split(self._total(other[1]), self._total(other[0]))
        cause = Split(with_cause.total, without_cause.total)
        effect = Split(with_cause.yes + without_cause.yes, with_cause.no + without_cause.no)
        shares = (other[0] + other[1]) / cause.no[owners]
        done, undone = self._made(own[3], own[2]), self._made(other[3], other[2])
        undone = Split(self._averaged(shares, undone.yes), self._averaged(shares, undone.no))
        return Chances(with_cause, without_cause, cause, effect, done, undone, shares)

    @cached_property
    def actual_without_cause(self) -> Quantity:
        """P(¬E under do(¬C)) in the actual world."""
        table = self._ask(actual, lambda _, others: [(None, other) for other in others])
        return self._averaged(self.chances.shares, self._made(table[1::2], table[::2]).no)

    @cached_property
    def restored(self) -> Split:
        """P(E under do(C), ¬C, ¬E) and P(¬E under do(C), ¬C, ¬E)."""
        table = self._ask(self._imagine, lambda own, others: [(other, None, own) for other in others])
        return Split(self._total(table[1::4]), self._total(table[::4]))

    @cached_property
    def decisive(self) -> Quantity:
        """The worlds, with their changes marked, where E holds under do(C) and fails under do(¬C)."""
        return self._total(
            self._ask(marked, lambda own, others: [(None, other, own) for other in others])[1::4]
        )

    @cached_property
    def beforehand(self) -> Chances:
        """The prior, with C and E read as "is true"."""
        return Imagined(self.scene.as_true(), prior, self.s, self.wrap).chances

    def _made(self, yes: Quantity, no: Quantity) -> Split:
        """Return the chances under a throw that only intervenes. They sum to 1 already, but for a sample's noise."""
        return Split(yes, no).shares() if self.scene.engine.name == "sample" else Split(yes, no)

    def _total(self, by_other_setting: Quantity) -> Quantity:
        if self._counts == {1}:
            return by_other_setting
        return by_other_setting.sum_by(self._owners, len(self.scene.causes))

    def _averaged(self, shares: Quantity, by_other_setting: Quantity) -> Quantity:
        total = self._total(shares * by_other_setting)
        return total / self._total(shares) if 0 in self._counts else total  # undefined with no other setting

    def _imagine(self, scene: Scene, question: Question) -> Quantity:
        return self.wrap(self.sampler)(scene, self.s, question)

    def _ask(self, answer: Callable[[Scene, Question], Quantity], throws: Throws) -> Quantity:
        """Return table[cause and throw, whether E holds in each world of the throw]."""
        tables = []
        for causes in _groups(self.scene.causes):
            by_settings = {key: throws(key[0], key[1:]) for key in {cause.settings: None for cause in causes}}
            if worlds := max([len(own[0]) - 1 for own in by_settings.values() if own], default=0):
                tables.append(
                    answer(self.scene, partial(_switched, self.scene, causes, by_settings, worlds))[
                        2**worlds :
                    ]
                )
        return tables[0] if len(tables) == 1 else self.s.circuit.concatenate(tables)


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
    scene: Scene,
    causes: list[Cause],
    throws: Mapping[Any, list[Throw]],
    count: int,
    worlds: Worlds,
    link: Link | None,
) -> list[Target]:
    """Ask whether the effect holds in each of the `count` worlds that the throws make. Seeing is done in the first."""
    made: list[list[Setting]] = [[] for _ in range(count)]
    layouts = {}
    for settings, own in throws.items():
        by_variable = [
            [(None, *[one[k] if one else None for one in column]) for column in zip(*own, strict=True)]
            for k in range(len(settings[0]) if own else 0)
        ]
        layouts[settings] = (
            len(own),
            [
                (made[world], k, places, () if world or not any(throw[0] for throw in own) else seen)
                for k, (seen, *columns) in enumerate(by_variable)
                for world, places in enumerate(columns)
            ],
        )
    for _, names, settings in causes:
        size, layout = layouts[settings]
        switch = worlds.switch(size)
        for into, k, places, seen in layout:
            into.append(Setting(names[k], places, switch, seen))
    return [worlds.holds(scene.effect, worlds.world(link, settings)) for settings in made]
