"""Columns: what each holds, and how its cells are read."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import Any, TypeAlias

from treecompile.ir import cells
from treecompile.ir.errors import DataError

Value: TypeAlias = str | float
"""Text, or a position on an axis: a number, a date's ordinal, or 0 and 1 for false and true."""


class Kind(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    BOOLEAN = "boolean"
    DATE = "date"


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    values: tuple[str, ...] = ()
    """A text column's known values, sorted."""
    pooled: bool = False
    """Rare values were left out of `values`, so an unknown value need not be a new one."""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """Other spelling → the known value that it means, or "" where it means a missing one."""
    stand_in: Value | None = None
    """Where set, every condition holds for a missing value just when it holds for this one."""
    exact: bool = False
    """Letter case and surrounding spaces count."""
    decimal: str = ""
    """The decimal mark of numbers written as text, where training showed it."""
    unit: str = ""
    """A currency sign, `%`, or a word such as `kg`."""
    decorated: bool = False
    """Training had numbers that were not plain: with thousands marks, say, or in brackets."""
    date_format: str = ""
    """In `strptime`'s codes, where training's dates were not ISO."""

    def key(self, text: str) -> str:
        """What is compared of some text."""
        return text if self.exact else cells.fold(text)

    @cached_property
    def meanings(self) -> dict[str, str]:
        """The key of all the text that it knows → the value that this means; "" for missing."""
        known = self._known_texts()
        meanings = {self.key(text): value for text, value in known.items()}
        for text, value in () if self.exact else sorted(known.items()):
            for form in _other_forms(text):
                meanings.setdefault(cells.fold(form), value)
        return meanings

    @property
    def folds_cleanly(self) -> bool:
        """Whether no two spellings with different meanings differ only in case and spaces."""
        known = self._known_texts()
        by_key = {cells.fold(text): value for text, value in known.items()}
        return all(by_key[cells.fold(text)] == value for text, value in known.items())

    def _known_texts(self) -> dict[str, str]:
        return {"": "", **{value: value for value in self.values}, **self.spellings}

    def read(self, row: Mapping[str, Any]) -> Value | None:
        """The value that a row of raw cells holds here, or None when it is missing."""
        name = self.name
        if name not in row:
            raise DataError(f'The row has no column "{name}".')
        if self.kind is Kind.TEXT:
            key = self.key(cells.as_text(row[name]))
            return self.meanings.get(key, key) or None
        try:
            if self.kind is Kind.NUMBER:
                return cells.read_number(row, name, None, self.decimal, self.unit)
            if self.kind is Kind.DATE:
                day = cells.read_date(row, name, None, self.date_format)
                return None if day is None else float(day.toordinal())
            truth = cells.read_boolean(row, name, None)
            return None if truth is None else float(truth)
        except (ValueError, OverflowError) as error:
            raise DataError(str(error)) from None

    def unseen_value(self) -> str:
        """Some text that this column does not know."""
        text = "unseen"
        while text in self.meanings:
            text += "_"
        return text

    def native(self, value: Value) -> str | int | float | bool | date:
        """A value as Python code would write it."""
        if isinstance(value, str):
            return value
        if self.kind is Kind.DATE:
            return date.fromordinal(int(value))
        return bool(value) if self.kind is Kind.BOOLEAN else whole_if_possible(value)


def whole_if_possible(number: float) -> int | float:
    return int(number) if abs(number) < 1e15 and number == int(number) else number


def _other_forms(text: str) -> Iterator[str]:
    """What the same text can look like, beyond what folding takes care of."""
    if re.fullmatch(r"-?(0|[1-9][0-9]*)", text):
        yield f"{text}.0"  # a column of codes with gaps is often stored as floats
    if not text.isascii():
        yield unicodedata.normalize("NFC", text)
        yield unicodedata.normalize("NFD", text)
        yield text.upper()  # of ß, SS
        if "İ" in text or "ı" in text:  # Turkish
            yield text.lower()
            yield text.replace("İ", "i")
            yield text.replace("i", "İ").upper()
