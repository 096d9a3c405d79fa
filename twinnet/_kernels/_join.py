"""Join sparse factors by hashing, and record only which entries multiply and add.

An entry is a key, in which each variable has fixed bits, and the circuit's number that holds its weight.

An entry with a thrown switch has the bit THROWN. At most one switch is thrown at a time, so two such entries have no
product, and the rest are linear in the switches. Those products go to a list of their own, which is written to the
circuit transposed: one reverse pass gives an outcome's weight under every throw.
"""

import numpy as np

from twinnet._kernels._arithmetic import MULTIPLY_ADD, ONE, ZERO
from twinnet._kernels._jit import Code, Ints, Rows, allocating, inlined, kernel, mask_for, mixed, part
from twinnet._kernels._narrow import SIZE, TARGET
from twinnet._kernels._order import KEY_BITS, SCOPE, SUMMED_IN, bits_for
from twinnet._kernels._rewrite import emit_product
from twinnet._kernels._tabulate import FIRST_ROW, FIRST_STATE, WEIGHT

THROWN = 1 << KEY_BITS
FIRST_THROW = 2  # throw t has the weight −(FIRST_THROW + t)
_START, _END, _BITS, _KEPT, _FIRST, _NEXT = range(6)


@allocating
def _lay_out(factors: Ints, graph: Rows, scopes: Rows, into: Rows, spans: Ints) -> tuple[Ints, Ints]:
    """Give each variable bits that no other in its buckets has. Return those, and each state's part of a key.

    Also note in `spans` the bits that each bucket keeps, and its list of factors.
    """
    count, last = len(factors) - 1, len(into) - 1
    bits, keys = np.zeros(count, np.int64), np.empty(factors[count, FIRST_STATE], np.int64)
    head, following = np.full(len(into), -1), np.empty(count, np.int64)
    for v in range(count):
        if factors[v, SIZE] > 1:
            bucket = graph[v, SUMMED_IN] if graph[v, SUMMED_IN] else last
            following[v], head[bucket] = head[bucket], v
    for bucket in range(last, count - 1, -1):
        used = 0
        for place in range(graph[bucket, SCOPE], graph[bucket + 1, SCOPE]):
            used |= bits[scopes[place]]
        spans[bucket, _KEPT], v = used if bucket < last else THROWN - 1, head[bucket]
        while v >= 0:
            first = factors[v, FIRST_STATE]
            keys[first] = 0
            for level in range(bits_for(factors[v, SIZE])):
                bit = ~used & (used + 1)
                used, bits[v] = used | bit, bits[v] | bit
                for state in range(1 << level, min(2 << level, factors[v, SIZE])):
                    keys[first + state] = keys[first + state - (1 << level)] | bit
            v = following[v]
    for f in range(last):
        spans[f, _NEXT], spans[into[f], _FIRST] = spans[into[f], _FIRST], f + 1
    return bits, keys


@part
def _load(
    factors: Ints, rows: Rows, bits: Ints, state_keys: Ints, spans: Ints, keys: Ints, numbers: Code
) -> None:
    """Write the factors' rows as the first entries."""
    for f in range(len(factors) - 1):
        start, end = factors[f, FIRST_ROW], factors[f + 1, FIRST_ROW]
        spans[f, _START], spans[f, _END] = start, end
        for row in range(start, end):
            keys[row], numbers[row] = THROWN * (rows[row, WEIGHT] < 0), abs(rows[row, WEIGHT])
        for column in range(4):
            v = factors[f, column]
            if v >= 0:
                spans[f, _BITS] |= bits[v]
                first = factors[v, FIRST_STATE]
                for row in range(start, end):
                    keys[row] |= state_keys[first + rows[row, column]]


@part
def _multiply(
    a0: int, a1: int, b0: int, b1: int, shared: int, kept: int, top: int, keys: Ints, numbers: Code,
    hashes: Code, code: Code, linear: Code, ends: Ints,
) -> int:  # fmt: skip
    """Join the entries [a0, a1) with [b0, b1) on the `shared` bits, summing over all but the `kept` bits.

    Write the result from entry `top` on, and return its end, or −1 if there is no room.
    """
    if a1 - a0 > b1 - b0:
        a0, a1, b0, b1 = b0, b1, a0, a1
    heads, following, sums = hashes[0], hashes[1], hashes[2]
    mask = mask_for(a1 - a0) if shared else 0
    for at in range(mask + 1):
        heads[at] = 0
    for i in range(a0, a1):
        at = mixed(keys[i] & shared) & mask
        following[i - a0], heads[at] = heads[at], i - a0 + 1
    first, spread = top, mask_for(b1 - b0)
    for at in range(spread + 1):
        sums[at] = 0
    plain, thrown = ends[0], ends[1]
    for j in range(b0, b1):
        if max(top, plain[0], thrown[0]) + a1 - a0 > len(keys):
            return -1
        right = keys[j]
        link = np.int64(heads[mixed(right & shared) & mask])
        while link:
            i, link = a0 + link - 1, np.int64(following[link - 1])
            left = keys[i]
            if (left ^ right) & shared or left & right & THROWN:
                continue
            if 2 * (top - first) > spread:
                spread = 2 * spread + 1
                for at in range(spread + 1):
                    sums[at] = 0
                for entry in range(first, top):
                    sums[_place(sums, spread, keys, keys[entry])] = entry + 1
            key = (left | right) & kept
            at = _place(sums, spread, keys, key)
            if not sums[at]:
                keys[top], numbers[top], top, sums[at] = key, ZERO, top + 1, top + 1
            entry = np.int64(sums[at]) - 1
            total, x, y = np.int64(numbers[entry]), np.int64(numbers[i]), np.int64(numbers[j])
            if key & THROWN:
                x, y = (x, y) if left & THROWN else (y, x)
                numbers[entry] = emit_product(linear, thrown, np.int64(MULTIPLY_ADD), total, x, y)
            else:
                numbers[entry] = emit_product(code, plain, np.int64(MULTIPLY_ADD), total, x, y)
    return top


@inlined
def _place(table: Code, mask: int, keys: Ints, key: int) -> int:
    """Return where `key` is, or belongs, in a hash table that holds 1 + the indices of entries."""
    at = mixed(key) & mask
    while table[at] and keys[table[at] - 1] != key:
        at = (at + 1) & mask
    return at


@allocating
def _transpose(linear: Code, length: int, root: int, code: Code, end: Ints, weights: Ints) -> bool:
    """Write the weight of the thrown entry `root` under each throw; return False if there is no room."""
    adjoint = np.zeros(length, np.uint32)
    adjoint[root] = ONE
    for i in range(root, FIRST_THROW + len(weights) - 1, -1):
        if adjoint[i]:
            if end[0] + 2 > len(code):
                return False
            for column in range(1, 3):
                source, factor = linear[i, column], ONE if column == 1 else np.int64(linear[i, 3])
                if source:
                    total, g = np.int64(adjoint[source]), np.int64(adjoint[i])
                    adjoint[source] = emit_product(code, end, np.int64(MULTIPLY_ADD), total, g, factor)
    for throw in range(len(weights)):
        weights[throw] = adjoint[FIRST_THROW + throw]
    return True


@kernel
def join(
    factors: Ints, rows: Rows, states: Ints, settled: int, graph: Rows, scopes: Rows, into: Rows,
    code: Code, base: int, table: Ints,
) -> int:  # fmt: skip
    """Write the elimination to `code`, numbered from `base`; return its length, or −1 if there is no room.

    Fill table[outcome, 0] with the number of each outcome's weight, and table[outcome, 1 + t] with the same under
    throw t.
    """
    count, room, throws = len(factors) - 1, len(code), table.shape[1] - 1
    if len(rows) + FIRST_THROW + throws >= room:
        return -1
    spans, ends = np.zeros((len(into), 6), np.int64), np.zeros((2, 2), np.int64)
    keys, numbers, hashes = (
        np.empty(room, np.int64),
        np.empty(room, np.uint32),
        np.empty((3, 4 * room), np.uint32),
    )
    linear = np.empty((room if throws else 0, 4), np.uint32)
    members, later = np.empty(len(into), np.int64), np.empty(len(into) + 1, np.int64)
    bits, state_keys = _lay_out(factors, graph, scopes, into, spans)
    _load(factors, rows, bits, state_keys, spans, keys, numbers)
    unit, top = len(rows), len(rows) + 1
    keys[unit], numbers[unit], ends[0, 1], ends[1, 0] = 0, ONE, base, FIRST_THROW + throws
    for bucket in range(count, len(into)):
        size, f = 0, spans[bucket, _FIRST] - 1
        while f >= 0:  # smallest first
            k, length = size, spans[f, _END] - spans[f, _START]
            while k and spans[members[k - 1], _END] - spans[members[k - 1], _START] > length:
                members[k], k = members[k - 1], k - 1
            members[k], size, f = f, size + 1, spans[f, _NEXT] - 1
        later[size] = spans[bucket, _KEPT] | THROWN
        for k in range(size - 1, -1, -1):
            later[k] = later[k + 1] | spans[members[k], _BITS]
        start, end, held = unit, unit + 1, 0
        for k in range(size):
            f = members[k]
            if k == 0 and size > 1 and not spans[f, _BITS] & ~later[1]:
                start, end, held = spans[f, _START], spans[f, _END], spans[f, _BITS]
                continue
            shared, held = held & spans[f, _BITS], (held | spans[f, _BITS]) & later[k + 1]
            b0, b1 = spans[f, _START], spans[f, _END]
            start, end = (
                top,
                _multiply(
                    start, end, b0, b1, shared, later[k + 1], top, keys, numbers, hashes, code, linear, ends
                ),
            )
            top = end
            if top < 0:
                return -1
        spans[bucket, _START], spans[bucket, _END], spans[bucket, _BITS] = start, end, held
    for entry in range(spans[-1, _START], spans[-1, _END]):
        outcome = settled
        for v in range(count):
            if factors[v, TARGET]:
                outcome += states[factors[v, FIRST_STATE] + _state(keys[entry], bits[v]), 1]
        if not keys[entry] & THROWN:
            table[outcome, 0] = numbers[entry]
        elif not _transpose(linear, ends[1, 0], np.int64(numbers[entry]), code, ends[0], table[outcome, 1:]):
            return -1
    return int(ends[0, 0])


@inlined
def _state(key: int, bits: int) -> int:
    """Return the state that a variable's bits of a key spell."""
    state, level = 0, 1
    while bits:
        state, level, bits = state + level * (key & bits & -bits != 0), 2 * level, bits & (bits - 1)
    return state
