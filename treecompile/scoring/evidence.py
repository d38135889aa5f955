"""Whether two sets of rows differ by more than chance, and by enough to matter.

Evidence is on the scale of a squared z. docs/watching.md gives the method.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

_FALSE_ALARMS = 0.01
"""The most chance that rows like the old ones raise any alarm."""
SELECTION_PENALTY = 2 * math.log(100)
"""More evidence is asked of a rate that the learner chose as the best of many."""
_LEAST_SHIFT = 0.01
"""Of one share, as a stability index: 50% to 55%, 10% to 13%, or 1% to 2.3%."""
_LEAST_EXPECTED = 10
"""Rows of the smaller set, in a group of the stability index."""


class Share(NamedTuple):
    part: float
    whole: float

    @property
    def rate(self) -> float:
        return self.part / self.whole

    @property
    def both_parts(self) -> tuple[float, float]:
        return self.part, self.whole - self.part


def enough_evidence(comparisons: int) -> float:
    """By Chernoff's bound, which holds for small counts too, shared among the comparisons."""
    return 2 * math.log(2 * max(comparisons, 1) / _FALSE_ALARMS)


def evidence_of_shift(old: Share, new: Share) -> float:
    """Zero for a shift too small to matter."""
    if not (old.whole and new.whole):
        return 0.0
    if _stability_index(old.both_parts, new.both_parts) < _LEAST_SHIFT:
        return 0.0
    return _likelihood_ratio(old.both_parts, new.both_parts)


def _likelihood_ratio(old: Sequence[float], new: Sequence[float]) -> float:
    """The G statistic of two rows of counts."""
    total, statistic = sum(old) + sum(new), 0.0
    for counts in (old, new):
        fraction = sum(counts) / total
        for count, before, now in zip(counts, old, new, strict=True):
            if count > 0:
                statistic += 2 * count * math.log(count / (fraction * (before + now)))
    return statistic


def _stability_index(old: Sequence[float], new: Sequence[float]) -> float:
    """Half a row in each group keeps an empty one from making it infinite."""
    wholes = sum(old) + len(old) / 2, sum(new) + len(new) / 2
    pairs = (((a + 0.5) / wholes[0], (b + 0.5) / wholes[1]) for a, b in zip(old, new, strict=True))
    return sum((now - before) * math.log(now / before) for before, now in pairs)


class Stability(NamedTuple):
    value: float
    """The population stability index."""
    by_chance: float
    """What it would be on average, for this many rows like the old ones."""
    evidence: float


def stability(old: Sequence[int], new: Sequence[int], most_groups: int) -> Stability | None:
    """Neighbouring groups are joined until each is large enough. None if that leaves only one."""
    total = sum(old) + sum(new)
    least = max(_LEAST_EXPECTED * total / max(1, min(sum(old), sum(new))), total / most_groups)
    before, now = [0], [0]
    for first, second in zip(old, new, strict=True):
        if before[-1] + now[-1] >= least:
            before.append(0)
            now.append(0)
        before[-1] += first
        now[-1] += second
    if len(before) > 1 and before[-1] + now[-1] < least / 2:
        before[-2:], now[-2:] = [sum(before[-2:])], [sum(now[-2:])]
    if not (freedom := len(before) - 1):
        return None
    ratio = max(_likelihood_ratio(before, now) / freedom, 1.0)
    evidence = freedom * (ratio - 1 - math.log(ratio))  # Chernoff's bound for a chi-square
    return Stability(
        _stability_index(before, now), freedom * (1 / sum(old) + 1 / sum(new)), evidence
    )
