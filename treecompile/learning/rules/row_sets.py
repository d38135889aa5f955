"""Sets of rows as bits, with each class in words of its own so that counting by class is cheap."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treecompile.data.typed import Examples
from treecompile.learning.arrays import Flags, Ints, Mass, run_starts, spans, starts_of
from treecompile.learning.rules.harvest import Harvest, Premise
from treecompile.scoring.reaching import condition_test

Bits: TypeAlias = NDArray[np.uint64]
_CACHED_WORDS = 2**15


class Parts(NamedTuple):
    """Disjoint sets of rows, as just those of their words that hold any."""

    counts: Mass
    words: Ints
    bits: Bits
    starts: Ints
    """Where each run of words of one part and class begins."""
    part: Ints
    label: Ints
    """These two are by run."""


class RowSets:
    def __init__(self, examples: Examples, harvest: Harvest) -> None:
        examples = examples.take(_alike_together(examples, harvest))
        sizes = np.bincount(examples.labels, minlength=len(examples.classes))
        words = sizes // 64 + 1
        self._starts = starts_of(words)
        self._label_of_word = np.repeat(np.arange(len(sizes)), words)
        is_row = np.zeros(words.sum() * 64, dtype=bool)
        is_row[spans(self._starts * 64, sizes)] = True

        def packed(rows: Flags) -> Bits:
            padded = np.zeros(len(is_row), dtype=bool)
            padded[is_row] = rows
            return np.packbits(padded).view(np.uint64)

        meets, cells = condition_test(examples.inputs), examples.inputs.cells
        self._everyone = packed(np.ones(sizes.sum(), dtype=bool))
        passing = [packed(meets(test, cells[test.column].data)) for test in harvest.tests]
        self._by_test = np.array([*passing, self._everyone])

    def of(self, premises: Sequence[Premise]) -> Bits:
        """The rows that meet each premise."""
        width = max(map(len, premises), default=0)
        tests = np.array(
            [each + (-1,) * (width + 1 - len(each)) for each in premises], dtype=np.intp
        )
        tests = tests.reshape(len(premises), width + 1)
        rows = self._by_test.take(tests[:, 0], axis=0)
        step = max(1, _CACHED_WORDS // rows.shape[1])
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            for own in tests[start : start + step, 1:width].T:
                part &= self._by_test.take(own, axis=0)
        return rows

    def decided_by(self, rules: Sequence[Premise]) -> Bits:
        """The rows that each rule of a list decides, and last those left for the default."""
        rows = self.of([*rules, ()])
        left = self._everyone.copy()
        for own in rows:
            own &= left
            left ^= own
        return rows

    def most_alike(self, test: int, others: Sequence[int], most: int) -> list[int]:
        """Of some other tests, those whose rows differ least from this one's."""
        if len(others) <= most:
            return list(others)
        differing = self._by_test.take(others, axis=0)
        differing ^= self._by_test[test]
        differences = np.bitwise_count(differing).sum(axis=1, dtype=np.uint32)
        return [others[at] for at in np.argsort(differences, kind="stable")[:most]]

    def parts(self, rows: Bits) -> Parts:
        places = np.flatnonzero(rows != 0)
        part, bits = places // rows.shape[1], rows.take(places)
        words = places - part * rows.shape[1]
        label = self._label_of_word.take(words)
        starts = run_starts(part * len(self._starts) + label)
        part, label = part[starts], label[starts]
        counts = np.zeros((len(self._starts), len(rows)), dtype=np.int32)
        counts[label, part] = np.add.reduceat(np.bitwise_count(bits), starts, dtype=np.int32)
        return Parts(counts, words, bits, starts, part, label)

    def overlaps(self, sets: Bits, parts: Parts) -> tuple[Ints, Ints, Mass]:
        """Each set with the first part and each other that it meets, and their shared rows."""
        classes, size = parts.counts.shape
        counts = np.zeros((classes, len(sets), size), dtype=np.int32)
        step = max(1, _CACHED_WORDS // len(parts.words))
        for start in range(0, len(sets), step):
            shared = sets[start : start + step].take(parts.words, axis=1, mode="wrap")
            shared &= parts.bits
            by_run = np.add.reduceat(np.bitwise_count(shared), parts.starts, axis=1, dtype=np.int32)
            counts[parts.label, start : start + step, parts.part] = by_run.T
        meets = counts.max(axis=0) > 0
        meets[:, 0] = True
        pairs = np.flatnonzero(meets)
        which = pairs // size
        return which, pairs - which * size, counts.reshape(classes, -1).take(pairs, axis=1)

    def count(self, rows: Bits) -> Mass:
        """With the class as the first axis."""
        return np.add.reduceat(np.bitwise_count(rows), self._starts, axis=-1, dtype=np.int32).T


def _alike_together(examples: Examples, harvest: Harvest) -> Ints:
    """The rows by class and then by a tree's leaf, so that few rules share any one word."""
    meets, cells = condition_test(examples.inputs), examples.inputs.cells
    leaf = np.zeros(len(examples.labels), dtype=np.intp)
    rows_under: dict[tuple[int, ...], Ints] = {(): np.arange(len(leaf))}
    for number, path in enumerate(harvest.paths):
        rows, test = rows_under[path[:-1]], harvest.tests[path[-1]]
        rows_under[path] = rows[meets(test, cells[test.column].data[rows])]
        leaf[rows_under[path]] = number
    return np.lexsort((leaf, examples.labels))
