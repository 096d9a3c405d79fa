"""Passes over a circuit's code, in which row i, (operation, a, x, y), computes number i from earlier ones."""

import numpy as np

from twinnet._kernels._arithmetic import (
    CHAIN,
    COMPLEMENT,
    CONSTANT,
    DIFFERENCE,
    DIVIDE,
    EXP,
    EXPONENT,
    KIND_BITS,
    KIND_MASK,
    LOG,
    MINUS_HALF,
    MINUS_ONE,
    MULTIPLY_ADD,
    NEARLY_ZERO,
    NORMAL_CDF,
    NORMAL_PEAK,
    ONE,
    OUTPUT,
    POSSIBLE,
    POWER,
    SHIFT,
    VANISH,
    WHERE,
    ZERO,
)
from twinnet._kernels._jit import Code, Ints, allocating, inlined, kernel, mask_for, mixed, part


@inlined
def emit(code: Code, end: Ints, operation: int, a: int, x: int, y: int) -> int:
    """Write an instruction at row end[0], which moves on, and return its number, counting from end[1]."""
    row = end[0]
    code[row, 0], code[row, 1], code[row, 2], code[row, 3] = operation, a, x, y
    end[0] = row + 1
    return int(end[1] + row)


@inlined
def emit_product(code: Code, end: Ints, operation: int, a: int, x: int, y: int) -> int:
    """Return the number that holds a + x·y, writing no instruction for a product by 1."""
    if a == ZERO and (x == ONE or y == ONE):
        return x + y - ONE
    return emit(code, end, operation, a, x, y)


@kernel
def schedule(code: Code, outputs: Ints) -> tuple[Code, int]:
    """Return the steps (operation, destination, a, x, y) that the outputs and checks need, and their registers.

    Walking backwards, a number takes a register at its last use and frees it where it is computed, so that a
    program works in a small, warm part of memory. Register 0 is zero, and register 1 is never read.
    """
    steps = np.empty((len(code) + len(outputs), 5), np.uint32)
    register, free = np.zeros(len(code), np.uint32), np.empty(len(code), np.uint32)
    first, registers, spare = len(steps), 2, 0
    for i in range(len(steps) - 1, ZERO, -1):
        output = i - len(code)
        if output < 0 and register[i] == 0 and code[i, 0] & KIND_MASK != COMPLEMENT:
            continue
        first -= 1
        for column in range(1, 4):
            number = code[i, column] if output < 0 else outputs[output] * (column == 2)
            if number != ZERO and register[number] == 0:
                register[number] = free[spare - 1] if spare else registers
                spare, registers = max(spare - 1, 0), registers + (spare == 0)
            steps[first, column + 1] = register[number]
        steps[first, 0] = code[i, 0] if output < 0 else OUTPUT | output << KIND_BITS
        steps[first, 1] = 1
        if output < 0 and register[i]:
            steps[first, 1] = free[spare] = register[i]
            spare += 1
    return steps[first:], registers


@kernel
def share(code: Code, constants: Ints) -> Ints:
    """Point every use of a repeated instruction at the first, in place, and return what stands for each number.

    `constants` holds the bits of each constant's mantissa and exponent.
    """
    mask = mask_for(len(code))
    seen, same = np.zeros(mask + 1, np.uint32), np.zeros(len(code), np.int64)
    keys = np.empty((len(code), 4), np.int64)
    for i in range(len(code)):
        kind, index = code[i, 0] & KIND_MASK, code[i, 0] >> KIND_BITS
        a, x, y = same[code[i, 1]], same[code[i, 2]], same[code[i, 3]]
        if kind == MULTIPLY_ADD and x > y:
            x, y = y, x
        code[i, 1], code[i, 2], code[i, 3] = a, x, y
        if kind == MULTIPLY_ADD and a == ZERO and x == ONE:
            same[i] = y
            continue
        if kind == CONSTANT:
            x, y = constants[2 * index], constants[2 * index + 1]
        operation = kind if kind in (CONSTANT, COMPLEMENT, POSSIBLE) else np.int64(code[i, 0])
        keys[i, 0], keys[i, 1], keys[i, 2], keys[i, 3] = operation, a, x, y
        at = mixed(((operation * 1000003 + a) * 1000003 + x) * 1000003 + y) & mask
        while seen[at]:
            j = seen[at] - 1
            if keys[j, 0] == operation and keys[j, 1] == a and keys[j, 2] == x and keys[j, 3] == y:
                code[i, 0] = MULTIPLY_ADD  # a repeated check need not run
                break
            at = (at + 1) & mask
        if not seen[at]:
            seen[at] = i + 1
        same[i] = seen[at] - 1
    return same


@allocating
def _varying(code: Code, root: int, inputs: Ints) -> Ints:
    """Return 3 for each number that lies between the inputs and `root`, and less for the others."""
    mark = np.zeros(len(code), np.int64)
    for i in inputs:
        mark[i] = 1
    for i in range(root + 1):
        if code[i, 0] & KIND_MASK < EXPONENT:
            mark[i] |= mark[code[i, 1]] | mark[code[i, 2]] | mark[code[i, 3]]
    mark[root] |= 2
    for i in range(root, -1, -1):
        for column in range(1, 4):
            mark[code[i, column]] |= mark[i] & 2
    return mark


@part
def _put(code: Code, end: Ints, operation: int, a: int, x: int, y: int) -> int:
    return emit(code, end, operation, a, x, y)


@part
def _slope(new: Code, end: Ints, kind: int, column: int, result: int, a: int, x: int, y: int) -> int:
    """Return the derivative of an instruction's result by its operand in `column`."""
    zero, one, minus, times = np.int64(ZERO), np.int64(ONE), np.int64(MINUS_ONE), np.int64(MULTIPLY_ADD)
    if kind <= CHAIN:
        return int(one) if column == 1 else y if column == 2 else x
    if kind == EXP:
        return result
    if kind == COMPLEMENT or (kind == DIFFERENCE and column == 3):
        return int(minus)
    if kind == WHERE:
        return _put(new, end, kind, a, one * (column == 2), one * (column == 3)) if column > 1 else int(zero)
    if kind in (LOG, DIVIDE):
        top = _put(new, end, times, zero, minus, result) if column == 3 else one
        return _put(new, end, np.int64(DIVIDE), zero, top, x if kind == LOG else y)
    if kind == POWER and column == 2:
        lower = _put(new, end, kind, zero, x, _put(new, end, times, y, minus, one))
        return _put(new, end, np.int64(CHAIN), zero, y, lower)
    if kind == POWER:
        return _put(new, end, np.int64(CHAIN), zero, result, _put(new, end, np.int64(LOG), zero, x, zero))
    if kind == NORMAL_CDF:
        square = _put(new, end, times, zero, x, _put(new, end, times, zero, x, np.int64(MINUS_HALF)))
        bell = _put(new, end, np.int64(EXP), zero, square, zero)
        return _put(new, end, times, zero, bell, np.int64(NORMAL_PEAK))
    return _put(new, end, kind, zero, one, y) if kind == SHIFT else int(one)


@kernel
def differentiate(code: Code, root: int, inputs: Ints) -> tuple[Code, Ints]:
    """Return the instructions to append for a reverse pass, and the numbers of `root` and of its derivatives.

    What varies is computed afresh, with 1e-9 for a varying ε: a limit has no slope of its own.
    """
    mark = _varying(code, root, inputs)
    now, adjoint = np.empty(len(code), np.int64), np.zeros(len(code), np.int64)
    size = 0
    for i in range(len(code)):
        now[i] = i
        size += (mark[i] == 3) * (4 if code[i, 0] <= CHAIN else 8)
    new, end = np.empty((size, 4), np.uint32), np.zeros(2, np.int64)
    end[1] = len(code)
    for i in range(root + 1):
        if mark[i] == 3 and code[i, 1] + code[i, 2] + code[i, 3]:
            y = NEARLY_ZERO if code[i, 0] == VANISH else now[code[i, 3]]
            now[i] = _put(new, end, np.int64(code[i, 0]), now[code[i, 1]], now[code[i, 2]], y)
    adjoint[root] = ONE
    for i in range(root, -1, -1):
        kind, a, x, y = code[i, 0] & KIND_MASK, now[code[i, 1]], now[code[i, 2]], now[code[i, 3]]
        for column in range(1, 4):
            operand = code[i, column]
            if mark[i] == 3 and mark[operand] == 3 and adjoint[i] != ZERO:
                slope = _slope(new, end, kind, column, now[i], a, x, y)
                adjoint[operand] = emit_product(
                    new, end, np.int64(CHAIN), adjoint[operand], adjoint[i], slope
                )
    numbers = np.empty(1 + len(inputs), np.int64)
    numbers[0] = now[root]
    for k in range(len(inputs)):
        numbers[k + 1] = adjoint[inputs[k]]
    return new[: end[0]], numbers


@kernel
def chain_sums(code: Code, products: Ints, groups: Ints, totals: Ints) -> bool:
    """Make each product add to the last of its group, and leave that in `totals`; return False on a bad group."""
    for k in range(len(products)):
        if not 0 <= groups[k] < len(totals):
            return False
        code[products[k], 1], totals[groups[k]] = totals[groups[k]], products[k]
    return True
