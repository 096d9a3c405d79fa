"""Halpern's modified definition (2015): an actual cause is a minimal set of variables whose change undoes the effect,
while any others are held at their actual values."""

import numpy as np

import twinnet
from cesm._samplers import unknown_exogenous
from cesm._scene import Scene
from twinnet import Setting

MOST_VARIABLES = 20


def part_of_actual_cause(scene: Scene) -> list[bool]:
    """Return, for each cause, whether one such set holds all of its variables."""
    worlds, model = scene.worlds.branch(), scene.worlds.model
    if isinstance(hidden := twinnet.nearest(worlds, scene.involved(), scene.evidence, scene.engine), str):
        raise unknown_exogenous(hidden)
    named = {name for cause in scene.causes for name in cause.names}
    names = [name for name in model.ancestors(*scene.effect) if name not in scene.effect]
    names += [name for name in scene.effect if name in named]
    if len(names) > MOST_VARIABLES:
        raise twinnet.LimitError(
            f"actual_cause weighs every set of the effect's ancestors, and {len(names)} are past the limit of "
            f"{MOST_VARIABLES}. pivotality has no such limit."
        )
    actual = twinnet.settled(
        worlds, [worlds.state(name, worlds.actual) for name in names], scene.evidence, scene.engine
    )
    settings, changed = [], []
    for name, place in zip(names, actual, strict=True):
        places = (None, place, *(other for other in range(len(model.states(name))) if other != place))
        selector = worlds.selector(len(places))
        settings.append(Setting(name, places, selector.node))
        changed.append(worlds.among(selector, range(2, len(places))))
    undone = twinnet.Evidence([worlds.holds(scene.effect, worlds.world(None, settings)).node, 0])
    undoes = twinnet.possible(worlds, changed, [*scene.evidence, undone], scene.engine).reshape(
        [2] * len(names)
    )
    within, smaller = undoes, np.zeros_like(undoes)
    for axis in range(len(names)):
        within = np.logical_or.accumulate(within, axis)
    for axis in range(len(names)):
        np.moveaxis(smaller, axis, 0)[1:] |= np.moveaxis(within, axis, 0)[:1]
    minimal = np.argwhere(undoes & ~smaller)
    return [
        set(cause.names) <= set(names)
        and bool(minimal[:, [names.index(name) for name in cause.names]].all(axis=1).any())
        for cause in scene.causes
    ]
