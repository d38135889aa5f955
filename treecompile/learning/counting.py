"""What the learner asks of whoever holds the rows: NumPy in memory, or a database."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from treecompile.learning.arrays import (
    Flags,
    Floats,
    Ints,
    Mass,
    distinct,
    run_lengths,
    run_starts,
    starts_of,
)
from treecompile.learning.bins import Bins
from treecompile.learning.splits import Level, Splits

_Result = TypeVar("_Result")
_BATCH_CELLS = 2**21


class Counts(NamedTuple):
    """A run of entries for each node and column, one entry for each code that has rows.

    The columns are all text or all axes.
    """

    node: Ints
    column: Ints
    starts: Ints
    lengths: Ints
    base: Ints
    """All five above are per run. An entry's code is its key less its run's base."""
    keys: Ints
    mass: Mass

    @classmethod
    def of(cls, nodes: Ints, columns: Ints, offsets: Ints, keys: Ints, mass: Mass) -> "Counts":
        """From sorted keys: `node * offsets[-1] + offsets[column's position] + code`."""
        base = (nodes[:, None] * offsets[-1] + offsets[:-1]).ravel()
        starts = keys.searchsorted(base.astype(keys.dtype))
        node, column = nodes.repeat(len(columns)), columns[None].repeat(len(nodes), axis=0).ravel()
        return cls(node, column, starts, run_lengths(starts, len(keys)), base, keys, mass)

    @classmethod
    def join(cls, parts: Sequence["Counts"]) -> "Counts":
        if len(parts) == 1:
            return parts[0]
        node, column, _, lengths, base, keys, mass = (
            np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)
        )
        return cls(node, column, starts_of(lengths), lengths, base, keys, mass)

    def in_batches(self) -> Iterator["Counts"]:
        step = max(1, _BATCH_CELLS // len(self.mass))
        for first, last in pairwise([*run_starts(self.starts // step).tolist(), len(self.starts)]):
            node, column, starts, lengths, base = (each[first:last] for each in self[:5])
            own = slice(starts[0], starts[-1] + lengths[-1])
            mass = self.mass[:, own]
            yield Counts(node, column, starts - own.start, lengths, base, self.keys[own], mass)


def batches(
    columns: Ints, offsets: Ints, keys: Ints, amounts: Mass, classes: int
) -> Iterator[Counts]:
    """Counts of a bounded size, from sorted and distinct `entry's key * classes + class`."""
    entry_keys = keys // classes
    labels = keys - entry_keys * classes
    is_first = np.append(True, entry_keys[1:] != entry_keys[:-1])
    size = int(offsets[-1])
    first_keys = distinct(entry_keys[:: max(1, _BATCH_CELLS // classes)] // size * size)
    for start, end in pairwise([*entry_keys.searchsorted(first_keys).tolist(), len(keys)]):
        part = slice(start, end)
        own = entry_keys[part].compress(is_first[part])
        places = labels[part] * np.intp(len(own))
        places += is_first[part].cumsum() - 1
        mass = np.zeros((classes, len(own)), dtype=amounts.dtype)
        mass.ravel()[places] = amounts[part]
        node = own // size
        nodes = node[run_starts(node)].astype(np.intp)
        yield Counts.of(nodes, columns, offsets, own, mass)


class Slices(NamedTuple):
    """A closer look at the values beside some cuts, sorted by split and then by value."""

    split: Ints
    lows: Floats
    highs: Floats
    """The least and greatest value in each slice."""
    mass: Mass


class Counter(Protocol):
    """Knows which node of the current level each row has reached."""

    bins: Sequence[Bins]
    """Sorted by column name, so that ties fall the same way in any column order."""

    def mass(self) -> Mass:
        """The root's."""

    def afresh(self) -> "Counter":
        """Another, at the root."""

    def count(self, mass: Mass, wanted: Flags, use: Callable[[Counts], _Result]) -> list[_Result]:
        """Count the wanted nodes of a level in every column, and pass the batches to `use`."""

    def slices_near(self, splits: Splits, coarse: Ints) -> Slices:
        """Slice the values from `lower` to `upper` of these splits, into two slices or more."""

    def divide(self, level: Level) -> None:
        """Move on to the children of a level's splits."""
