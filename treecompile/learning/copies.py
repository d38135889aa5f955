"""Tells rows that were copied, which are no fresh evidence, from rows that repeat by nature.

Where rows repeat by nature, because their columns have few values, there are also many that
nearly repeat. Copies come without those.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.data.typed import Examples
from treecompile.learning.arrays import Floats, Ints, distinct, run_lengths, run_starts

Hashes = NDArray[np.uint64]
_LEAST_SHARE = 0.05
"""Of the rows. Fewer copies than this cannot flatter a figure by much."""
_LEAST_ORIGINALS = 30
_TIMES_EXPLAINED = 10
_SCREENED_ROWS = 30_000
_SCREENED_PER_ROOT = 32
"""A sample of this many times the root of the rows holds fifty pairs of the fewest copies."""
_SINGLE_COLUMNS = 40


def row_hashes(examples: Examples) -> Hashes:
    """Of all but a row's class."""
    hashes = np.zeros(examples.inputs.rows, dtype=np.uint64)
    for data in (*_inputs(examples), examples.weights, examples.amounts):
        if data is not None:
            _mix_in(hashes, data)
    return hashes


def original_rows(examples: Examples) -> Ints | None:
    """One of each set of equal rows, if they are copies."""
    if examples.weights is not None:  # whoever weighted the rows has said what each counts for
        return None
    if (rows := examples.inputs.rows) > _SCREENED_ROWS:
        size = _SCREENED_PER_ROOT * math.isqrt(rows)
        drawn = distinct(np.random.RandomState(0).randint(rows, size=size))
        sample = examples.take(drawn)
        first, copies = _distinct(sample)
        if len(first) == len(drawn) or not _are_unexplained(sample.take(first), copies, 1.0):
            return None
    first, copies = _distinct(examples)
    if len(first) == rows or not are_copies(examples.take(first), copies):
        return None
    return np.sort(first)


def are_copies(originals: Examples, copies: Ints, rate: float = 1.0) -> bool:
    """`originals` is this share of a table's distinct rows, each of which it has `copies` times."""
    enough = len(copies) >= _LEAST_ORIGINALS and len(copies) <= (1 - _LEAST_SHARE) * copies.sum()
    return bool(enough) and _are_unexplained(originals, copies, rate)


def _distinct(examples: Examples) -> tuple[Ints, Ints]:
    hashes = row_hashes(examples) + examples.labels.astype(np.uint64)
    order = np.argsort(hashes)
    starts = run_starts(hashes[order])
    return np.minimum.reduceat(order, starts), run_lengths(starts, len(order))


def _are_unexplained(originals: Examples, copies: Ints, rate: float) -> bool:
    """Compares the pairs of equal rows with the most that any one view of the table explains."""
    target = originals.labels if originals.amounts is None else originals.amounts
    columns = [*_inputs(originals), target]
    by_column = [
        _mix_in(np.full(len(copies), index + 1 << 40, dtype=np.uint64), data)
        for index, data in enumerate(columns)
    ]
    whole, sizes = _added(by_column), copies.astype(np.float64)
    equal = float(sizes @ (sizes - 1)) / 2

    def pairs_alike(hashes: Hashes) -> float:
        """Of rows that are not equal."""
        return _pairs(hashes, sizes) - equal

    unequal = max(sizes.sum() * (sizes.sum() - 1) / 2 - equal, 1)

    def agreement(hashes: Hashes) -> float:
        return (pairs_alike(hashes) + equal * rate) / (unequal + equal * rate)

    # The sample has this rate of the equal pairs, and its square of the others.
    most = equal * rate / _TIMES_EXPLAINED
    if (unequal + equal * rate) * np.prod(list(map(agreement, by_column))) >= most:
        return False
    for block in _blocks(len(columns)):
        own = _added(by_column[block])
        # Rows that agree everywhere else should agree here about as often as any two do.
        chance = agreement(own)
        if chance < 1 and pairs_alike(whole - own) * chance / (1 - chance) >= most:
            return False
    return True


def _blocks(columns: int) -> Iterator[slice]:
    """Single columns, and runs of them: a column of dummies is settled by its neighbours."""
    for width in dict.fromkeys([1, max(1, columns // 6), max(1, columns // 3), columns // 2]):
        stride = max(1, width // 2, columns // _SINGLE_COLUMNS)
        yield from (slice(end - width, end) for end in range(columns, width - 1, -stride))


def _pairs(hashes: Hashes, sizes: Floats) -> float:
    order = np.argsort(hashes)
    groups = np.add.reduceat(sizes[order], run_starts(hashes[order]))
    return float(groups @ (groups - 1)) / 2


def _added(parts: list[Hashes]) -> Hashes:
    return np.add.reduce(parts, dtype=np.uint64)


def _inputs(examples: Examples) -> list[NDArray[Any]]:
    return [cells.data for _, cells in sorted(examples.inputs.cells.items())]


def _mix_in(hashes: Hashes, data: NDArray[Any]) -> Hashes:
    if data.dtype.kind == "f":
        # fmin gives every NaN one bit pattern, and adding zero does the same for -0.0.
        hashes ^= (np.fmin(data, np.inf) + 0.0).view(np.uint64)
    else:
        hashes ^= data.astype(np.uint64)
    for _ in range(2):
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes
