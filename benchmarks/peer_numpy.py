"""Monte Carlo in numpy: single-precision draws, a byte per value, and no loop over samples."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.problems import NoisyOr, Vote


def cesm(problem: Vote, s: float, samples: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Each vote's correlation with the win across imagined worlds, which is its CESM here."""
    chances = (s * problem.actual + (1 - s) * problem.priors).astype(np.float32)
    votes = np.empty((len(chances), samples), dtype=bool)
    draws, total = np.empty(samples, dtype=np.float32), np.zeros(samples, dtype=np.int16)
    for row, chance, weight in zip(votes, chances, problem.weights, strict=True):
        np.less(rng.random(dtype=np.float32, out=draws), chance, out=row)
        total += row if weight == 1 else row * np.int16(weight)
    win = total >= problem.needed
    e = np.count_nonzero(win) / samples
    c = np.array([np.count_nonzero(row) for row in votes]) / samples
    both = np.array([np.count_nonzero(row & win) for row in votes]) / samples
    with np.errstate(invalid="ignore"):
        r = (both - c * e) / np.sqrt(c * (1 - c) * e * (1 - e))
    return np.asarray(np.where(problem.actual, r, -r))


def backtracking(problem: NoisyOr, s: float, samples: int, rng: np.random.Generator) -> tuple[float, int]:
    """The estimate by rejection, and how many pairs of worlds it rests on. With none, it is NaN."""

    def draw(count: int, p: float) -> NDArray[np.bool_]:
        return rng.random(count, dtype=np.float32) < p

    def world(flips: dict[str, list[NDArray[np.bool_]]]) -> dict[str, NDArray[np.bool_]]:
        values: dict[str, NDArray[np.bool_]] = {}
        for node, parents in problem.parents.items():
            values[node] = flips[node][-1].copy()
            for parent, flip in zip(parents, flips[node], strict=False):
                values[node] |= values[parent] & flip
        return values

    flips = {node: [draw(samples, p) for p in chances] for node, chances in problem.chances.items()}
    actual = world(flips)
    fits = np.flatnonzero(np.all([actual[node] == value for node, value in problem.evidence.items()], axis=0))
    for node, chances in problem.chances.items():
        flips[node] = [
            np.where(draw(len(fits), s), flip[fits], draw(len(fits), p))
            for flip, p in zip(flips[node], chances, strict=True)
        ]
    copy = world(flips)
    answers = copy[problem.effect][copy[problem.cause] == problem.value]
    return (float(answers.mean()) if len(answers) else np.nan), len(answers)
