"""Finds the columns that a LightGBM file's lists of categories belong to.

The file lists the values of pandas' category columns in order, but not whose they are. They need
not be the categorical features: an ordered one is split as a number, and a column of codes can be
declared categorical.
"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from treecompile.frontends.boosters.names import CODES, Names, lacking_categories
from treecompile.ir.validation import require

_Claim = Callable[[int, Sequence[Any]], int]
"""How strongly a feature lays claim to a list of categories: 0 if it cannot have it."""


def saved_categories(
    ending: str, infos: Sequence[str], columns: Sequence[str], names: Names
) -> dict[int, Sequence[Any]]:
    """`infos` gives each feature's `[lowest:highest]`, its `code:code:code`, or `none`."""
    saved = re.search(r"^pandas_categorical:(.*)", ending, re.MULTILINE)
    lists = json.loads(saved[1]) if saved else None
    if not lists:
        return {}
    given = names.by_feature(columns)
    setting = re.search(r"^\[categorical_feature: ([0-9,]+)\]", ending, re.MULTILINE)
    declared = set(map(int, setting[1].split(","))) if setting else set()
    declared |= {feature for feature, info in enumerate(infos) if info[0] not in "[n"}
    highest = {}
    for feature, info in enumerate(infos):
        seen = [] if info == "none" else list(map(float, info.strip("[]").split(":")))
        may_be_codes = all(x.is_integer() and (x >= 0 or feature in declared) for x in seen)
        if may_be_codes and given.get(feature) != CODES:
            highest[feature] = max(seen, default=-1)

    def claim(feature: int, values: Sequence[Any]) -> int:
        """Given categories outweigh all other claims together. Then comes a declared feature."""
        if highest[feature] >= len(values):
            return 0
        if feature not in given:
            fills = highest[feature] == len(values) - 1
            return (3 if fills else 2) if feature in declared else 1
        return 0 if values and set(values).isdisjoint(given[feature]) else 4 * len(lists)

    earliest = _owners(highest, lists, claim)
    latest = _owners(reversed(highest), lists[::-1], claim)[::-1]
    if not earliest and given:
        raise lacking_categories("The given categories are not the model's.", columns[min(given)])
    require(bool(earliest), "its categories fit none of its columns")
    bounds = [-1, *earliest, len(columns)]
    for at, (owner, rival, values) in enumerate(zip(earliest, latest, lists, strict=True)):
        if rival == owner and owner not in given and 0 <= highest[owner] < len(values) - 1:
            # Its codes stop short of the list's end, so a neighbour whose codes reach it may do.
            between = range(bounds[at] + 1, bounds[at + 2])
            reaching = (each for each in between if highest.get(each) == len(values) - 1)
            rival = next((each for each in reaching if claim(each, values)), owner)
        if rival != owner:
            raise lacking_categories(
                f"The model does not say whether the categories that start {values[:3]} are "
                f'those of "{columns[owner]}" or "{columns[rival]}".',
                columns[owner],
                ", for every column that was a pandas category,",
            )
    return dict(zip(earliest, lists, strict=True))


def _owners(features: Iterable[int], lists: Sequence[Any], claim: _Claim) -> tuple[int, ...]:
    """The first features, in turn, whose claims add up to most. Empty, if they run out."""
    best: dict[int, tuple[int, tuple[int, ...]]] = {0: (0, ())}  # by the number of lists owned
    for feature in features:
        for owned in reversed(range(min(len(best), len(lists)))):
            total, owners = best[owned]
            strength = claim(feature, lists[owned])
            if strength and total + strength > best.get(owned + 1, best[0])[0]:
                best[owned + 1] = (total + strength, (*owners, feature))
    return best.get(len(lists), best[0])[1]
