"""Puts the tests of two models on the same columns, though each reads text in its own way.

Raw text falls into classes by what it means to either model. One spelling represents each class.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from treecompile.ir import Column, Condition, Kind, Model, OneOf
from treecompile.ir.cells import fold
from treecompile.ir.errors import ModelError

Meanings: TypeAlias = tuple[str | None, ...]
"""Of some text, to the old model and the new: a known value, "" for missing, or None."""


class Alignment:
    def __init__(self, old: Model, new: Model) -> None:
        if bool(old.classes) != bool(new.classes):
            raise ModelError(
                "One model gives classes and the other amounts, so they do not compare."
            )
        tested = [{column.name: column for column in model.tested_columns} for model in (old, new)]
        self.sides = {
            name: (tested[0].get(name), tested[1].get(name)) for name in tested[0] | tested[1]
        }
        """Each column as the old model and the new have it, if they test it."""
        self.representatives = {name: _representatives(pair) for name, pair in self.sides.items()}
        """By column and meanings. Text that is missing to both, or known to neither, has none."""
        self.columns = {name: self._shared(name) for name in self.sides}
        self._meaning_to = defaultdict[tuple[int, str, str | None], list[str]](list)
        for name, representatives in self.representatives.items():
            for meanings, text in representatives.items():
                for side, meaning in enumerate(meanings):
                    self._meaning_to[side, name, meaning].append(text)
        self._aligned: dict[tuple[int, Condition], Condition] = {}

    def _shared(self, name: str) -> Column:
        own = [column for column in self.sides[name] if column]
        if own[0].kind is not own[-1].kind:
            raise ModelError(
                f'"{name}" is a {own[0].kind} column in the old model and a {own[-1].kind} '
                "column in the new, so the models cannot be compared."
            )
        values = tuple(sorted(self.representatives[name].values()))
        return Column(name, own[0].kind, values, exact=True, unit=own[-1].unit)

    def conditions(self, side: int, conditions: Iterable[Condition]) -> tuple[Condition, ...]:
        """Those of the old model (side 0) or the new, on the shared columns."""
        return tuple(
            self._on_representatives(side, each) if isinstance(each, OneOf) else each
            for each in conditions
        )

    def _on_representatives(self, side: int, condition: OneOf) -> Condition:
        if (side, condition) not in self._aligned:
            name, listed = condition.column, set(condition.values)
            if condition.missing != condition.negated:
                listed.add("")
            texts = (text for value in listed for text in self._meaning_to[side, name, value])
            aligned = OneOf(name, frozenset(texts), condition.negated, condition.missing)
            self._aligned[side, condition] = aligned
        return self._aligned[side, condition]

    @property
    def in_both(self) -> list[tuple[Column, Column]]:
        return [(old, new) for old, new in self.sides.values() if old and new]

    @property
    def read_otherwise(self) -> list[tuple[Column, Column]]:
        """Columns in which the same text gives the two models different numbers or days."""
        return [
            (old, new)
            for old, new in self.in_both
            if (old.decimal == ",") != (new.decimal == ",")
            or (old.date_format and new.date_format and old.date_format != new.date_format)
        ]


def meanings_of(text: str, sides: Iterable[Column | None]) -> Meanings:
    return tuple(column.meanings.get(column.key(text)) if column else None for column in sides)


def _representatives(sides: tuple[Column | None, Column | None]) -> dict[Meanings, str]:
    own = [column for column in reversed(sides) if column and column.kind is Kind.TEXT]
    found: dict[Meanings, str] = {}
    for text in _spellings(own):
        found.setdefault(meanings_of(text, sides), text)
    for unnamed in (meanings_of("", sides), (None, None)):
        found.pop(unnamed, None)
    return found


def _spellings(columns: list[Column]) -> Iterator[str]:
    """Some of every class, the most familiar first."""
    yield from (value for column in columns for value in column.values)
    yield from (spelling for column in columns for spelling in column.spellings)
    yield from (key for column in columns for key in column.meanings)
    if len({column.exact for column in columns}) == 2:
        folded, exact = sorted(columns, key=lambda column: column.exact)
        for key in folded.meanings:
            variant = key.upper() if fold(key.upper()) == key else key
            while variant in exact.meanings:
                variant += " "
            yield variant
