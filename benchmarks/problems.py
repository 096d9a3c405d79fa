"""Seeded problems, as plain numbers for the peers and as text for twinnet."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray


def conjunction(values: dict[str, int]) -> str:
    return " & ".join(name if value else f"!{name}" for name, value in values.items())


@dataclass(frozen=True)
class NoisyOr:
    """Would the last node be on, had `cause` been `value`? Chances: one per parent, then the leak."""

    parents: dict[str, list[str]]
    chances: dict[str, list[float]]
    evidence: dict[str, int]
    cause: str
    value: int
    effect: str

    def equations(self, named: bool = False) -> dict[str, str]:
        """The model's text, with each probability as a number or as a parameter."""

        def equation(node: str) -> str:
            gates = [f"{parent} & " for parent in self.parents[node]] + [""]
            flips = [f"{node}_{k}" if named else p for k, p in enumerate(self.chances[node])]
            return " | ".join(f"{gate}flip({flip})" for gate, flip in zip(gates, flips, strict=True))

        return {node: equation(node) for node in self.parents}

    def parameters(self) -> dict[str, float]:
        return {f"{node}_{k}": p for node, chances in self.chances.items() for k, p in enumerate(chances)}

    def question(self) -> dict[str, str]:
        premise = conjunction({self.cause: self.value})
        return {"event": self.effect, "given": conjunction(self.evidence), "suppose": premise}


def descendants(parents: dict[str, list[str]], node: str) -> set[str]:
    """The node and all below it. `parents` is in topological order, here and in `ancestors`."""
    found = {node}
    for child, above in parents.items():
        if found.intersection(above):
            found.add(child)
    return found


def ancestors(parents: dict[str, list[str]], nodes: set[str]) -> set[str]:
    found = set(nodes)
    for child in reversed(parents):
        if child in found:
            found.update(parents[child])
    return found


def noisy_or(size: int, rng: np.random.Generator) -> NoisyOr:
    """Up to three parents among the six nodes before; every third node observed, in a simulated world."""
    names = [f"x{i}" for i in range(size)]
    parents, chances = {}, {}
    world: dict[str, int] = {}
    for i, node in enumerate(names):
        window = names[max(0, i - 6) : i]
        parents[node] = rng.choice(window, min(i, int(rng.integers(1, 4))), replace=False).tolist() if i else []
        powers = rng.uniform(0.3, 0.9, len(parents[node]))
        chances[node] = np.round([*powers, rng.uniform(0.05, 0.3)], 4).tolist()
        active = [world[parent] for parent in parents[node]] + [1]
        world[node] = int(any(rng.random(len(active)) < np.multiply(active, chances[node])))
    above = ancestors(parents, {names[-1]})
    cause = [node for node in names if node in above][1 if len(above) > 2 else 0]
    evidence = {node: world[node] for node in names[1::3]}
    return NoisyOr(parents, chances, evidence, cause, 1 - world[cause], names[-1])


@dataclass(frozen=True)
class Vote:
    """A win takes `needed` of the weights. Each voter has a prior, and an actual vote."""

    weights: NDArray[np.int64]
    needed: int
    priors: NDArray[np.float64]
    actual: NDArray[np.bool_]

    @property
    def voters(self) -> list[str]:
        return [f"v{i}" for i in range(len(self.weights))]

    def equations(self) -> dict[str, float | str]:
        terms = [v if w == 1 else f"{w}*{v}" for v, w in zip(self.voters, self.weights, strict=True)]
        roots = dict(zip(self.voters, self.priors.tolist(), strict=True))
        return roots | {"win": f"{' + '.join(terms)} >= {self.needed}"}

    def given(self) -> str:
        return conjunction(dict(zip(self.voters, self.actual.tolist(), strict=True)))


def vote(size: int, rng: np.random.Generator) -> Vote:
    """A majority that was narrowly won. With 51 voters, the weights are those of the electoral college."""
    weights = np.ones(size, dtype=np.int64)
    if size == 51:
        text = (files("twinnet_data") / "models" / "electoral-college.toml").read_text(encoding="utf-8")
        terms = tomllib.loads(text)["variables"]["win"].split("+")
        weights = np.array([int(term.split("*")[0]) for term in terms])
    needed, order = int(weights.sum()) // 2 + 1, rng.permutation(size)
    actual = np.zeros(size, dtype=bool)
    actual[order[: np.searchsorted(weights[order].cumsum(), needed) + 2]] = True
    return Vote(weights, needed, rng.uniform(0.05, 0.95, size).round(4), actual)
