"""The order-effects likelihood by hand in pgmpy: two twins of 24 tables, each distinct query asked once."""

import itertools
import math
from collections import Counter
from collections.abc import Callable
from functools import cache

from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

# (question, structure, order) and the answers about A, C and D, coded as in the published file.
Responses = Counter[tuple[int, int, int, int, int, int]]
Kept = tuple[tuple[str, int], ...]
FLIPS = ["beta_A", "beta_B", "beta_C", "beta_D", "theta_AB", "theta_AC", "theta_BD", "theta_CD"]
ANSWERS = {1: [1], -1: [0], 0: [0, 1]}


def gate(node: str, parents: list[str], rule: Callable[..., int]) -> TabularCPD:
    on = [rule(*values) for values in itertools.product((0, 1), repeat=len(parents))]
    return TabularCPD(node, 2, [[1 - value for value in on], on], parents, [2] * len(parents))


def twin(values: dict[str, float], conjunctive: bool) -> VariableElimination:
    def shot(order: int, power: int, base: int) -> int:
        return order & power | base

    def death(b: int, hit_b: int, c: int, hit_c: int, base: int) -> int:
        return (b & hit_b & c & hit_c if conjunctive else b & hit_b | c & hit_c) | base

    s, tables = values["s"], []
    for flip in FLIPS:
        p = values[flip]
        on = [(1 - s) * p, s + (1 - s) * p]
        tables.append(TabularCPD(flip, 2, [[1 - p], [p]]))
        tables.append(TabularCPD(f"{flip}*", 2, [[1 - on[0], 1 - on[1]], on], [flip], [2]))
    equations: list[tuple[str, list[str], Callable[..., int]]] = [
        ("A", ["beta_A"], int),
        ("B", ["A", "theta_AB", "beta_B"], shot),
        ("C", ["A", "theta_AC", "beta_C"], shot),
        ("D", ["B", "theta_BD", "C", "theta_CD", "beta_D"], death),
    ]
    for world, (node, parents, rule) in itertools.product(("", "*"), equations):
        tables.append(gate(node + world, [parent + world for parent in parents], rule))
    network = DiscreteBayesianNetwork([(p, table.variable) for table in tables for p in table.variables[1:]])
    network.add_cpds(*tables)
    return VariableElimination(network)


def nll(responses: Responses, values: dict[str, float]) -> tuple[float, int]:
    """The negative log-likelihood under backtracking with commitment, and the number of queries."""
    twins = {structure: twin(values, conjunctive=structure == 2) for structure in (1, 2)}

    @cache
    def yes(condition: tuple[int, ...], asked: str, kept: Kept) -> float:
        question, structure, _ = condition
        evidence = dict.fromkeys("ABCD", 1 - question) | {"B*": question} | dict(kept)
        q = twins[structure].query([asked], evidence, show_progress=False).values[1]
        return 1 / (1 + math.exp((1 - 2 * q) / values["tau"]))

    def chance(condition: tuple[int, ...], said: list[tuple[str, int]], kept: Kept = ()) -> float:
        (asked, answer), *rest = said
        first = yes(condition, asked, kept) if answer else 1 - yes(condition, asked, kept)
        if not rest:
            return first
        committed, free = chance(condition, rest, (*kept, said[0])), chance(condition, rest, kept)
        return first * (values["keep"] * committed + (1 - values["keep"]) * free)

    total = 0.0
    for row, count in responses.items():
        condition, step = row[:3], 1 if row[2] == 1 else -1
        readings = itertools.product(*(ANSWERS[code] for code in row[3:]))
        chances = [chance(condition, list(zip(["A*", "C*", "D*"], r, strict=True))[::step]) for r in readings]
        total -= count * math.log(sum(chances) / len(chances))
    return total, yes.cache_info().currsize
