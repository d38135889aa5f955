"""Which spellings of text are one value, and which values are too rare to keep."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treecompile.common.options import TextCase
from treecompile.data.typed import FIRST_VALUE_CODE, MISSING_CODE, OTHER_CODE
from treecompile.ir import Column, Kind

_POOL_ABOVE = 1_000
_POOL_KEEPS = 250
_MANY_RARE_VALUES = 10
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_ENDING = re.compile(r"^(-?\d+)\.0+$|(\w)\.$")

ClassCounts: TypeAlias = Callable[[], Mapping[str, NDArray[Any]]]
"""Each raw spelling's rows per class. Asked for only when spellings differ in case."""


def tidy(text: str) -> str:
    """What is always the same value: spaces round it and Unicode forms aside."""
    return unicodedata.normalize("NFC", text.strip())


def loose_key(text: str) -> str:
    """What is usually the same value: case, width, spacing, a full stop and `.0` aside too."""
    key = " ".join(tidy(text).translate(_NARROW).casefold().split())
    return _ENDING.sub(r"\1\2", key) if key.endswith(("0", ".")) else key


def case_groups(counts: Mapping[str, int]) -> list[dict[str, int]]:
    """The tidy spellings that fold alike, with their rows, the commonest first."""
    tidied = Counter[str]()
    for spelling, count in counts.items():
        tidied[tidy(spelling)] += count
    groups = defaultdict[str, dict[str, int]](dict)
    for form, count in sorted(tidied.items(), key=lambda item: (-item[1], item[0])):
        if form:
            groups[loose_key(form)][form] = count
    return list(groups.values())


def text_column(
    name: str,
    counts: Mapping[str, int],
    by_class: ClassCounts,
    text_case: TextCase,
    pool_rare: bool,
) -> Column:
    """A text column, from the rows that each raw spelling has."""
    groups = case_groups(counts)
    shares = defaultdict[str, Any](int)
    if text_case == "auto" and any(len(group) > 1 for group in groups):
        for spelling, per_class in by_class().items():
            shares[tidy(spelling)] += per_class
    meaning, rows = {"": ""}, Counter[str]()
    for group in groups:
        apart: Sequence[str] = ()
        if text_case == "exact" or (text_case == "auto" and len(groups) == 1):
            apart = list(group)  # merging the only group would leave nothing to learn from
        elif text_case == "auto" and len(group) > 1:
            apart = _real_distinctions(group, shares)
        for form, count in group.items():
            meaning[form] = form if form in apart else next(iter(group))
            rows[meaning[form]] += count
    values = _kept_values(rows, pool_rare)
    kept = {"", *values}
    meant = ((spelling, meaning[tidy(spelling)]) for spelling in counts)
    spellings = {raw: value for raw, value in meant if raw != value and value in kept}
    column = Column(name, Kind.TEXT, tuple(values), len(values) < len(rows), spellings)
    return replace(column, exact=text_case == "exact" or not column.folds_cleanly)


def _kept_values(rows: Mapping[str, int], pool_rare: bool) -> list[str]:
    """Where many values have too few rows to judge, some would seem to tell by luck alone."""
    values = sorted(rows)
    if pool_rare and (rare := sum(rows[value] < 3 for value in values)) >= _MANY_RARE_VALUES:
        # In a column of codes, even a handful of rows are one family, booking or ticket.
        least = 10 if 2 * rare > len(values) else 3
        values = [value for value in values if rows[value] >= least]
    if len(rows) > _POOL_ABOVE:
        commonest = sorted(values, key=lambda value: -rows[value])[:_POOL_KEEPS]
        values = sorted(value for value in commonest if rows[value] > 1)
    return values


def _real_distinctions(group: dict[str, int], shares: Mapping[str, NDArray[Any]]) -> list[str]:
    """The common spellings, if a G-test finds their class shares to differ (p < 0.001)."""
    common = [form for form, rows in group.items() if rows >= max(3, 0.01 * sum(group.values()))]
    if len(common) < 2:
        return []
    seen = np.array([shares[form] for form in common], dtype=np.float64)
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
    statistic = 2 * np.sum(seen[seen > 0] * np.log(seen[seen > 0] / expected[seen > 0]))
    freedom = max(1, (len(common) - 1) * (int(np.count_nonzero(seen.sum(axis=0))) - 1))
    # Wilson and Hilferty's approximation of the chi-squared quantile.
    variance = 2 / (9 * freedom)
    return common if statistic > freedom * (1 - variance + 3.09 * math.sqrt(variance)) ** 3 else []


def encode(column: Column, spellings: Sequence[str]) -> NDArray[Any]:
    """Each spelling's code, as `Column.read` would have it."""
    codes = {value: code for code, value in enumerate(column.values, FIRST_VALUE_CODE)}
    codes[""] = MISSING_CODE
    by_key = {key: codes[value] for key, value in column.meanings.items()}
    kind = np.min_scalar_type(FIRST_VALUE_CODE + len(column.values))
    return np.array([by_key.get(column.key(text), OTHER_CODE) for text in spellings], dtype=kind)


def spelling_notes(column: Column) -> list[str]:
    merged = sorted(item for item in column.spellings.items() if item[0].strip() != item[1])
    notes = []
    if merged:
        examples = ", ".join(f'"{raw}" with "{value}"' for raw, value in merged[:3])
        more = f" and {len(merged) - 3:,} more" if len(merged) > 3 else ""
        notes.append(
            f'Merged spellings in "{column.name}": {examples}{more}. Every output accepts them '
            "all; --text-case exact keeps letter cases apart."
        )
    if column.pooled:
        notes.append(
            f'"{column.name}" has many values with too few rows to judge, which are treated as '
            f"unseen. It keeps {len(column.values):,}."
        )
    return notes
