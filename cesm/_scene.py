"""What is being judged: the actual world, the effect and the causes, each at its actual value."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import twinnet
from twinnet import Condition, Engine, Evidence, Model, Quantity, TwinnetError, Worlds

MOST_SETTINGS = 2**12  # of one cause


class Cause(NamedTuple):
    """One variable or several. A setting holds the place of each one's state."""

    label: str
    names: tuple[str, ...]
    settings: tuple[tuple[int, ...], ...]  # the actual one first


@dataclass(frozen=True)
class Scene:
    """`worlds` holds the actual world alone, and `prior` is what imagined worlds redraw from."""

    worlds: Worlds
    given: tuple[Condition | None, ...]
    evidence: list[Evidence]
    effect: Mapping[str, int]
    causes: list[Cause]
    engine: Engine
    prior: Quantity

    def on(self, worlds: Worlds, prior: Quantity) -> "Scene":
        """Return the same scene on another circuit."""
        return replace(
            self, worlds=worlds, evidence=_observed(worlds, self.given), prior=prior.or_vanishing()
        )

    def as_true(self) -> "Scene":
        """Return the scene with the effect and each cause read as "is true", where they can be."""
        model = self.worlds.model

        def true(places: Iterable[tuple[str, int]]) -> dict[str, int]:
            return {name: place if (own := model.true_state(name)) is None else own for name, place in places}

        causes = [
            _cause(model, cause.label, true(zip(cause.names, cause.settings[0], strict=True)))
            for cause in self.causes
        ]
        return replace(self, effect=true(self.effect.items()), causes=causes)

    def involved(self) -> list[str]:
        """Return the effect's and the causes' variables, and their ancestors, parents first."""
        names = [*self.effect, *(name for cause in self.causes for name in cause.names)]
        return list(dict.fromkeys([*self.worlds.model.ancestors(*names), *names]))


def set_scene(
    worlds: Worlds,
    effect: Condition | None,
    given: Condition | None,
    causes: Condition | Sequence[Condition] | None,
    engine: Engine,
) -> Scene:
    """Return the scene. A value written in the effect or in a cause is added to what is given.

    With no `causes`, they are the effect's ancestors that are settled.
    """
    model = worlds.model
    effects = {} if effect is None else twinnet.mentioned(worlds, effect, "effect")
    if causes is None:
        ancestors = set(model.ancestors(*effects)).difference(effects)
        written = {
            name: dict[str, int | None].fromkeys([name]) for name in model.variables if name in ancestors
        }
    else:
        labels = [
            twinnet.condition_text(cause, "cause")
            for cause in ([causes] if isinstance(causes, str | Mapping) else causes)
        ]
        written = {
            label: {label: None} if label in model.variables else twinnet.mentioned(worlds, label, "cause")
            for label in labels
        }
        if len(written) < len(labels):
            raise TwinnetError(f'the cause "{max(labels, key=labels.count)}" is listed twice')
    stated = [
        {name: model.states(name)[place]}
        for places in (effects, *written.values())
        for name, place in places.items()
        if place is not None
    ]
    conditions = (given, *stated)
    evidence = _observed(worlds, conditions)
    names = list(dict.fromkeys([*effects, *(name for places in written.values() for name in places)]))
    values = twinnet.settled(worlds, [worlds.state(name, worlds.actual) for name in names], evidence, engine)
    actual = {name: value for name, value in zip(names, values, strict=True) if value is not None}
    for name in effects if causes is None else names:
        if name not in actual:
            example = f"{twinnet.quote(name)} = {model.states(name)[-1]!r}"
            raise TwinnetError(
                f'what is given leaves {name} open: add its actual value there, or write it as "{example}"'
            )
    judged = [
        _cause(model, label, {name: actual[name] for name in places})
        for label, places in written.items()
        if places.keys() <= actual.keys()
    ]
    if effects and not judged:
        raise TwinnetError(
            "there is no cause to judge: name some, or give the actual value of an ancestor of the effect"
        )
    return Scene(
        worlds,
        conditions,
        evidence,
        {name: actual[name] for name in effects},
        judged,
        engine,
        worlds.prior.or_vanishing(),
    )


def _observed(worlds: Worlds, conditions: Iterable[Condition | None]) -> list[Evidence]:
    given, *stated = conditions
    role = "value written for a cause or the effect"
    return [
        twinnet.observed(worlds, given, worlds.actual),
        *(twinnet.observed(worlds, one, worlds.actual, role) for one in stated),
    ]


def _cause(model: Model, label: str, places: Mapping[str, int]) -> Cause:
    sizes = tuple([len(model.states(name)) for name in places])
    if math.prod(sizes) > MOST_SETTINGS:
        problem = f'the cause "{label}" has more than the limit of {MOST_SETTINGS:,} settings'
        raise twinnet.LimitError(f"{problem}: split it, or name others")
    return Cause(label, tuple(places), _settings(sizes, tuple(places.values())))


@lru_cache(maxsize=64)
def _settings(sizes: tuple[int, ...], actual: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
    return actual, *(other for other in product(*map(range, sizes)) if other != actual)
