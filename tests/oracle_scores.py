"""Scores of causes by brute force, each straight from its definition. An undefined score is None."""

import itertools
import math
from collections import defaultdict
from fractions import Fraction
from functools import cached_property

from oracle import EPSILON, assignments, exact

DEFAULT_S = dict.fromkeys(["delta_p", "cesm", "cesm_randomized", "correlation"], 0.73) | dict.fromkeys(
    ["necessity", "sufficiency", "nsm", "nsm_unconditional"], 0.15
)
SCORES = [*DEFAULT_S, "pivotality", "criticality", "actual_cause"]


class Unknown(Exception):
    """The evidence leaves an exogenous variable open."""


def softened(prior):
    """The prior with epsilon for each state of probability zero."""
    total = sum(p or EPSILON for p in prior.values())
    return {state: (p or EPSILON) / total for state, p in prior.items()}


def mixture(parts):
    mixed = defaultdict(Fraction)
    for weight, distribution in parts:
        for world, p in distribution.items():
            mixed[world] += weight * p
    return mixed


def distance(one, other):
    return sum(a != b for a, b in zip(one, other, strict=True))


def subsets(items):
    return (set(chosen) for size in range(len(items) + 1) for chosen in itertools.combinations(items, size))


def times_root(factor, square):
    return math.copysign(math.sqrt(factor**2 * square), factor)


class Judge:
    """One effect in one actual world. `forecast` is a list of {root: probability}."""

    def __init__(self, oracle, effect, given, sampler="xsm", forecast=None):
        self.oracle, self.sampler = oracle, sampler
        self.actual = oracle.observe(oracle.prior(), given)
        self.effect = self.event(effect)
        self.rows = [
            [
                softened({0: 1 - exact(row[owner]), 1: exact(row[owner])} if owner in row else prior)
                for owner, prior in zip(oracle.owners, oracle.priors, strict=True)
            ]
            for row in forecast or [{}]
        ]
        self.prior = mixture((Fraction(1, len(self.rows)), oracle.prior(row)) for row in self.rows)
        self.sampled = {}

    def event(self, text):
        """{variable: actual value} for the variables that the text names."""
        values = {name: {self.oracle.solve(u)[name] for u in self.actual} for name in assignments(text)}
        assert all(len(found) == 1 for found in values.values()), f"{text} is left open"
        return {name: found.pop() for name, found in values.items()}

    def meets(self, event, world, do=None):
        return event.items() <= self.oracle.solve(world, do).items()

    def known_world(self):
        if len(self.actual) > 1:
            raise Unknown
        return next(iter(self.actual))

    def imagined(self, s):
        if s not in self.sampled:
            self.sampled[s] = self.sample(s)
        return self.sampled[s]

    def sample(self, s):
        if self.sampler == "xsm":
            share = Fraction(1, len(self.rows))
            return mixture((share, self.oracle.link(self.actual, s, row)) for row in self.rows)
        if self.sampler == "whole-world":
            kept = min(exact(s), 1 - EPSILON)
            return mixture([(kept, self.actual), (1 - kept, self.prior)])
        actual, nearest = self.known_world(), []
        for outcome in (True, False):
            side = [u for u in self.prior if self.meets(self.effect, u) == outcome]
            least = min((distance(u, actual) for u in side), default=None)
            nearest += [u for u in side if distance(u, actual) == least]
        total = sum(self.prior[u] for u in nearest)
        return {u: self.prior[u] / total for u in nearest}

    def chance(self, worlds, event, do=None):
        return sum((p for u, p in worlds.items() if self.meets(event, u, do)), Fraction(0))

    def settings(self, worlds, cause):
        """The cause's other settings, each with its weight."""
        weights = defaultdict(Fraction)
        for u, p in worlds.items():
            if not self.meets(cause, u):
                weights[tuple(self.oracle.solve(u)[name] for name in cause)] += p
        return [(dict(zip(cause, values, strict=True)), p) for values, p in weights.items()]

    def without(self, worlds, effect, cause, weighed_by):
        """P(effect | do(not cause))."""
        settings = self.settings(weighed_by, cause)
        total = sum(p for _, p in settings)
        return sum((p * self.chance(worlds, effect, do) for do, p in settings), Fraction(0)) / total

    def score(self, name, cause, s=None):
        try:
            arguments = [self.imagined(DEFAULT_S[name] if s is None else s)] if name in DEFAULT_S else []
            value = float(getattr(self, name)(self.event(cause), *arguments))
        except (ZeroDivisionError, Unknown):
            return None
        return value if abs(value) < 1e20 else None  # A limit that diverges is no score.

    def softmax(self, name, causes, s=None):
        at = DEFAULT_S.get(name, 0.73) if s is None else s
        hinders = [self.score("delta_p", cause, at) < -1e-20 for cause in causes]
        powers = [1 if h else math.exp(self.score(name, c, s)) for c, h in zip(causes, hinders, strict=True)]
        return [0 if h else power / sum(powers) for power, h in zip(powers, hinders, strict=True)]

    def delta_p(self, cause, worlds):
        return self.chance(worlds, self.effect, cause) - self.without(worlds, self.effect, cause, worlds)

    def cesm(self, cause, worlds):
        c, e = self.chance(worlds, cause), self.chance(worlds, self.effect)
        return times_root(self.delta_p(cause, worlds), c * (1 - c) / (e * (1 - e)))

    def cesm_randomized(self, cause, worlds):
        c = self.chance(worlds, cause)
        e = c * self.chance(worlds, self.effect, cause)
        e += (1 - c) * self.without(worlds, self.effect, cause, worlds)
        return times_root(self.delta_p(cause, worlds), c * (1 - c) / (e * (1 - e)))

    def correlation(self, cause, worlds):
        c, e = self.chance(worlds, cause), self.chance(worlds, self.effect)
        return times_root(self.chance(worlds, cause | self.effect) - c * e, 1 / (c * (1 - c) * e * (1 - e)))

    def necessity(self, cause, worlds):
        return 1 - self.without(self.actual, self.effect, cause, worlds)

    def sufficiency(self, cause, worlds):
        lacking = {u: p for u, p in worlds.items() if not (self.meets(cause, u) or self.meets(self.effect, u))}
        return self.chance(lacking, self.effect, cause) / sum(lacking.values())

    def nsm(self, cause, worlds):
        c = self.chance(worlds, cause)
        return (1 - c) * self.necessity(cause, worlds) + c * self.sufficiency(cause, worlds)

    def nsm_unconditional(self, cause, worlds):
        c = self.chance(worlds, cause)
        return (1 - c) * self.necessity(cause, worlds) + c * self.chance(worlds, self.effect, cause)

    def states(self, name):
        """What a variable can be set to: any value that it takes, and both truth values if it is binary."""
        taken = {self.oracle.solve(u)[name] for u in self.prior}
        return {0, 1} if taken <= {0, 1} else taken

    def changes(self, names):
        for values in itertools.product(*map(self.states, names)):
            yield dict(zip(names, values, strict=True))

    def pivotality(self, cause):
        actual, others = self.known_world(), list(self.changes(cause))
        pivotal = [
            distance(u, actual)
            for u in self.prior
            if self.meets(self.effect, u, cause) and not all(self.meets(self.effect, u, do) for do in others)
        ]
        return 1 / (1 + min(pivotal)) if pivotal else 0

    def criticality(self, cause):
        cause, effect = (
            {name: 1 if self.states(name) == {0, 1} else value for name, value in event.items()}
            for event in (cause, self.effect)
        )
        return 1 - self.without(self.prior, effect, cause, self.prior) / self.chance(self.prior, effect, cause)

    @cached_property
    def actual_causes(self):
        """Halpern (2015): the minimal sets whose change undoes the effect, with some others held fixed."""
        world, found = self.known_world(), []
        values = self.oracle.solve(world)
        names = [name for name in values if name not in self.effect]
        for changed in subsets(names):
            if not any(smaller < changed for smaller in found) and any(
                not self.meets(self.effect, world, do | {name: values[name] for name in held})
                for do in self.changes(list(changed))
                for held in subsets([name for name in names if name not in changed])
            ):
                found.append(changed)
        return found

    def actual_cause(self, cause):
        return any(set(cause) <= found for found in self.actual_causes)
