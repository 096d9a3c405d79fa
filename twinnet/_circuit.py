"""The circuit on which formulas, inference, scores and likelihoods are traced, once, to be run many times."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from twinnet._errors import TwinnetError
from twinnet._kernels import _arithmetic as op
from twinnet._kernels._jit import Code, Floats, Ints
from twinnet._kernels._rewrite import chain_sums, differentiate, schedule, share
from twinnet._language._formula import trace_formula
from twinnet._language._parse import Source
from twinnet._program import Complaint, Program, Supply
from twinnet._quantity import Operand, Quantity

__all__ = ["Circuit", "Complaint"]

_MOST_MERGED = 2_000_000  # past this, merging takes more memory than the plan was costed for
_START = np.zeros((512, 4), np.uint32)
_START[: len(op.FIRST_CONSTANTS), 0] = op.CONSTANT | np.arange(len(op.FIRST_CONSTANTS)) << op.KIND_BITS
_FIRST_CONSTANTS = np.ravel(op.FIRST_CONSTANTS)
_FIRST_FLOATS = {0.0: np.array([op.ZERO]), 1.0: np.array([op.ONE]), -1.0: np.array([op.MINUS_ONE])}


class Circuit:
    """A growing list of instructions, written by arithmetic on its quantities.

    One that will run only `once` skips the work that repays itself over many runs.
    """

    def __init__(self, once: bool = False) -> None:
        self.once = once
        self._code = _START.copy()  # row i is (operation, a, x, y), and computes number i
        self.size = self._constant_count = len(op.FIRST_CONSTANTS)
        self._constants = [_FIRST_CONSTANTS]
        self._floats: dict[float, Ints] = dict(_FIRST_FLOATS)
        self._inputs: dict[str, Quantity] = {}
        self._places: dict[str, int | slice] = {}
        self._defaults: list[float] = []
        self._checks: list[tuple[Complaint, int]] = []
        self._supplies: list[Supply] = []

    def input(self, name: str, default: float = np.nan) -> Quantity:
        """Return the input of this name, which is made on first use."""
        if name not in self._inputs:
            self.inputs(name, 1, default)
            self._places[name] = len(self._defaults) - 1
        return self._inputs[name]

    def inputs(self, name: str, count: int, default: float = np.nan) -> Quantity:
        """Return a new block of inputs under one name."""
        first = len(self._defaults)
        self._defaults += [default] * count
        self._places[name] = slice(first, first + count)
        self._inputs[name] = self._indexed(op.INPUT, first, count)
        return self._inputs[name]

    def constant(self, values: ArrayLike) -> Quantity:
        """Return constants. Inference leaves out whatever a constant 0 rules out."""
        flat = np.asarray(values, float).ravel()
        parts = np.zeros(2 * len(flat))
        parts[::2] = flat
        constants = self._pooled(op.CONSTANT, parts)
        constants.numbers[flat == 0], constants.numbers[flat == 1] = op.ZERO, op.ONE
        return constants

    def quantity(self, operand: Operand) -> Quantity:
        """Return a quantity as it is, and a float or an array as constants."""
        return Quantity(self, self._numbers(operand))

    def concatenate(self, operands: Iterable[Operand]) -> Quantity:
        """Return the operands end to end."""
        return Quantity(self, np.concatenate([*map(self._numbers, operands), np.empty(0, np.int64)]))

    def formula(self, text: str, scope: Mapping[str, Operand], where: str = "formula") -> Quantity:
        """Return the value of a user's formula over the names in `scope`."""
        source = Source(text, where)
        return trace_formula(self, source.parse(), source, scope)

    def gradient(self, scalar: Quantity, inputs: Quantity) -> Quantity:
        """Return a quantity of length 1 followed by its exact derivative by each of `inputs`."""
        if self._supplies:
            raise TwinnetError('a gradient needs the engine "compiled", and no forecast')
        (root,) = scalar.numbers
        code, numbers = differentiate(self._code[: self.size], int(root), inputs.numbers)
        self.extend(code)
        return Quantity(self, numbers)

    def supplied(self, function: Callable[[Floats], Floats], arguments: Quantity, count: int) -> Quantity:
        """Return `count` numbers that `function` computes before each run, from the values of `arguments`.

        It gets and gives numbers as `Quantity.parts` lays them out.
        """
        supply = Supply(self.compile(arguments.parts()), function, self._constant_count, count)
        self._supplies.append(supply)
        return self._pooled(op.SUPPLIED, np.zeros(2 * count))

    def compile(self, outputs: Quantity) -> Program:
        """Return the program for `outputs`, with equal instructions merged and unused ones left out."""
        code, numbers, constants = self._code[: self.size], outputs.numbers, np.concatenate(self._constants)
        if not self.once and self.size < _MOST_MERGED:
            code = code.copy()
            numbers = share(code, constants.view(np.int64))[numbers]
        steps, registers = schedule(code, numbers)
        supplies = [supply for supply in self._supplies if supply.feeds(steps)]
        defaults, places = np.array(self._defaults), dict(self._places)
        return Program(steps, registers, constants, len(numbers), places, defaults, self._checks[:], supplies)

    def extend(self, code: Code) -> None:
        """Append instructions that a kernel numbered from `size` on."""
        self._rows(len(code))[:] = code

    def emit(self, operation: int, a: Operand, x: Operand, y: Operand) -> Quantity:
        """Return the results of one instruction for each place of the broadcast operands."""
        first, second, third = self._numbers(a), self._numbers(x), self._numbers(y)
        count = len(first) if len(first) != 1 else len(second) if len(second) != 1 else len(third)
        rows = self._rows(count)
        rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3] = operation, first, second, third
        return Quantity(self, np.arange(self.size - count, self.size))

    def emit_sums(self, x: Quantity, y: Operand, groups: Ints, count: int) -> Quantity:
        """Return, for each of `count` groups, the sum of x·y over its places."""
        products, totals = self.emit(op.MULTIPLY_ADD, 0.0, x, y), np.zeros(count, np.int64)
        if len(groups) != len(products) or not chain_sums(self._code, products.numbers, groups, totals):
            raise ValueError("each place needs a group, from 0 to count - 1")
        return Quantity(self, totals)

    def emit_check(self, operation: int, x: Quantity, complain: Complaint) -> Quantity:
        """Return the results of a checking instruction on each place of `x`."""
        checked = self._indexed(operation, len(self._checks), len(x))
        self._code[self.size - len(x) : self.size, 2] = x.numbers
        self._checks += [(complain, place) for place in range(len(x))]
        return checked

    def _numbers(self, operand: Operand) -> Ints:
        if isinstance(operand, Quantity):
            return operand.numbers
        if not isinstance(operand, float | int):
            return self.constant(operand).numbers
        if operand not in self._floats:
            self._floats[operand] = self._pooled(op.CONSTANT, np.array([operand, 0.0])).numbers
        return self._floats[operand]

    def _pooled(self, operation: int, parts: Floats) -> Quantity:
        self._constants.append(parts)
        self._constant_count += len(parts) // 2
        return self._indexed(operation, self._constant_count - len(parts) // 2, len(parts) // 2)

    def _indexed(self, operation: int, first: int, count: int) -> Quantity:
        step = 1 << op.KIND_BITS
        self._rows(count)[:, 0] = np.arange(operation + first * step, (first + count) * step, step)
        return Quantity(self, np.arange(self.size - count, self.size))

    def _rows(self, count: int) -> Code:
        first, self.size = self.size, self.size + count
        if self.size > len(self._code):
            grown = np.zeros((self.size + first + 512, 4), np.uint32)
            grown[:first] = self._code[:first]
            self._code = grown
        return self._code[first : self.size]
