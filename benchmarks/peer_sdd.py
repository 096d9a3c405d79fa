"""Pearl's counterfactual in PySDD: one diagram over the flips, and one weighted count for each answer."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from pysdd.sdd import SddManager, SddNode, Vtree

from benchmarks.problems import NoisyOr


def weights(chances: NDArray[np.float64]) -> NDArray[np.float64]:
    """The weights of the literals -n ... -1, 1 ... n. The last variable stands for the answer."""
    return np.concatenate([[1], 1 - chances[::-1], chances, [1]])


def compile_query(problem: NoisyOr) -> Callable[[NDArray[np.float64]], float]:
    """The answer as a function of `weights`, on a right-linear vtree in topological order."""
    places = {name: place for place, name in enumerate(problem.parameters(), start=1)}
    answer = len(places) + 1
    manager = SddManager.from_vtree(Vtree(answer, list(range(1, answer + 1)), "right"))

    def world(fixed: dict[str, SddNode]) -> dict[str, SddNode]:
        values = dict(fixed)
        for node, parents in problem.parents.items():
            on = manager.literal(places[f"{node}_{len(parents)}"])
            for k, parent in enumerate(parents):
                on = on | (values[parent] & manager.literal(places[f"{node}_{k}"]))
            values.setdefault(node, on)
        return values

    actual, copy = world({}), world({problem.cause: manager.true() if problem.value else manager.false()})
    diagram = copy[problem.effect].equiv(manager.literal(answer))
    for node, value in reversed(problem.evidence.items()):
        diagram = diagram & (actual[node] if value else ~actual[node])
    counter = diagram.wmc(log_mode=False)

    def query(literals: NDArray[np.float64]) -> float:
        counter.set_literal_weights_from_array(literals)
        counter.propagate()
        return float(counter.literal_pr(answer))

    return query
