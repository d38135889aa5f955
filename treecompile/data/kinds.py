"""Decides what kind of column some cells make, and how they are written."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.common.options import ReadOptions
from treecompile.data.axes import read_axis, stored_kind
from treecompile.data.batch import Batch, Source
from treecompile.data.dates import ANY_DATE, date_column, has_format
from treecompile.data.numbers import (
    NumberStyle,
    WrittenNumbers,
    has_fractions,
    is_symbol,
    plain_column,
    written_column,
)
from treecompile.data.raw import RawColumn, matching
from treecompile.ir import Column, Kind

_FEW_VALUES = 20
_FEW_GRADES = 5
_STYLE_ROWS = 200
_QUICKLY_SEEN = 1_000
_MAY_BE_TYPED = re.compile(r"^[^a-zA-Z]*\d|\d{4}|(?i:true|false)")
"""Every number, date and truth value has this in it, and most words do not."""
_CODE = r"\s*0[0-9]+\s*"


@dataclass
class Typing:
    """Serves one table. Its methods raise CellError for what cannot be trusted."""

    style: NumberStyle
    date_format: str | None = None
    notes: dict[str, str] = field(default_factory=dict)
    """Column → why it is text, where that may surprise."""

    @classmethod
    def of(cls, source: Source, first: Batch, options: ReadOptions) -> "Typing":
        head = first.frame[np.arange(min(first.frame.height, _STYLE_ROWS))]
        return cls(NumberStyle(head, source.separator, options.decimal), options.date_format)

    def notes_on(self, names: Collection[str]) -> list[str]:
        return [note for name, note in sorted(self.notes.items()) if name in names]

    def column(self, raw: RawColumn) -> Column | None:
        """A text column has no values yet. None for lists, times of day and the like."""
        text, stored = Column(raw.name, Kind.TEXT), stored_kind(raw.series.dtype)
        if stored is Kind.NUMBER:
            return self.numbers(raw)
        if not raw.is_text:
            return None if stored is None else Column(raw.name, stored)
        if raw.numbers is not None and self._has_only_stored_numbers(raw):
            return self.numbers(raw)
        if self.date_format and has_format(raw.trimmed.filter(raw.present), self.date_format):
            return Column(raw.name, Kind.DATE, date_format=self.date_format)
        if (numbers := raw.plain_numbers) is not None and not np.isnan(numbers).all():
            return self._codes(raw) if has_codes(raw.series, numbers) else self.numbers(raw)
        values = raw.distinct.values
        if len(values) <= _QUICKLY_SEEN and not any(map(_MAY_BE_TYPED.search, values.to_list())):
            return text
        present = raw.trimmed.filter(raw.present)
        if present.is_empty():
            return text
        if all(cell.lower() in ("true", "false") for cell in present):
            return Column(raw.name, Kind.BOOLEAN)
        if not present.str.contains(r"\d").any():
            return text
        if has_codes(present):
            return self._codes(raw) if matching(present, r"\d+").all() else text
        if self._all_are(raw, Kind.DATE, matching(raw.trimmed, ANY_DATE)):
            return date_column(raw)
        if not present.str.contains(r"^\P{L}*\d").any():  # spares a look at each of many codes
            return text
        written = WrittenNumbers(raw)
        unit = _unit(written)
        if self._all_are(raw, Kind.NUMBER, written.in_units("", unit)):
            return written_column(written, unit, self.style)
        return text

    def numbers(self, raw: RawColumn) -> Column:
        """Of a column that is known to hold numbers."""
        if not raw.is_text:
            if raw.series.dtype.is_integer():
                return Column(raw.name, Kind.NUMBER)
            return plain_column(raw.name, read_axis(raw, Column(raw.name, Kind.NUMBER)))
        in_doubt = self.style.may_group_with_points or self.style.stated == "comma"
        if raw.plain_numbers is not None and not (
            in_doubt and raw.series.str.contains(".", literal=True).any()
        ):
            return plain_column(raw.name, read_axis(raw, Column(raw.name, Kind.NUMBER)))
        written = WrittenNumbers(raw)
        column = written_column(written, _unit(written), self.style)
        if column == Column(raw.name, Kind.NUMBER, decimal="."):
            return plain_column(raw.name, read_axis(raw, column))
        return column

    def _has_only_stored_numbers(self, raw: RawColumn) -> bool:
        """Whatever their text looks like, unless it is padded as codes are."""
        assert raw.numbers is not None
        others = RawColumn(raw.series.filter(raw.numbers.is_null()))
        return bool(raw.numbers.count()) and not others.present.any() and not has_codes(raw.series)

    def _codes(self, raw: RawColumn) -> Column:
        self.notes[raw.name] = (
            f'Read "{raw.name}" as text, since its numbers are padded with zeros, as codes are. If '
            f'they are quantities, give --number "{raw.name}".'
        )
        return Column(raw.name, Kind.TEXT)

    def _all_are(self, raw: RawColumn, kind: Kind, fitting: NDArray[np.bool_]) -> bool:
        words = raw.present & ~fitting
        if not words.any():
            return True
        if _are_strays(raw, words):
            raise raw.distinct.error(
                words,
                f"{{}} is not a {kind}, unlike most of the column. Correct the cell, or delete "
                "the row if it holds units, a second header or totals. If the column is text, "
                f'give --categorical "{raw.name}".',
            )
        if (raw.present & fitting).sum() > max(words.sum(), _FEW_GRADES):
            example = raw.trimmed.filter(words).min()
            self.notes[raw.name] = (
                f'Read "{raw.name}" as text, since cells such as "{example!s}" are not {kind}s. '
                "If they mean a missing value, empty them."
            )
        return False


def has_codes(text: pl.Series, numbers: NDArray[np.float64] | None = None) -> bool:
    """Whether some cell is a whole number with a leading zero. Among fractions, none is a code."""
    if numbers is not None:
        if has_fractions(numbers):
            return False
        text = text.filter(text.str.starts_with("0") | text.str.starts_with(" "))
    return bool(text.str.contains(f"^{_CODE}$").any())


def _unit(written: WrittenNumbers) -> str:
    """A currency or percent sign; or a word that follows nearly every one of many numbers."""
    raw, units = written.raw, written.units
    rows = raw.distinct.counts[raw.present].sum()
    symbols = sorted(filter(is_symbol, units), key=lambda unit: (-units[unit], unit))
    if sum(units[unit] for unit in ("", *symbols)) == rows:
        if len(symbols) > 1:
            raise raw.distinct.error(
                written.in_units(*symbols[1:]),
                "{} is in another currency or unit than other cells. Convert it.",
            )
        bare = written.in_units("") & ~matching(raw.trimmed, r"[-+]?0([.,]\d*)?|1")
        if symbols == ["%"] and raw.numbers is None and bare.any():
            raise raw.distinct.error(
                bare, "{} has no percent sign, unlike other cells. Add one, or write a fraction."
            )
    if symbols:
        return symbols[0]
    words = [unit for unit in units if unit]
    if len(words) == 1 and units[words[0]] >= 0.9 * rows and not _few_and_recurring(raw):
        return words[0]
    return ""


def _few_and_recurring(raw: RawColumn) -> bool:
    counts = raw.distinct.counts[raw.present]
    return bool(len(counts) <= _FEW_VALUES and counts.sum() >= 2 * len(counts))


def _are_strays(raw: RawColumn, words: NDArray[np.bool_]) -> bool:
    counts, values = raw.distinct.counts, raw.present & ~words
    share = counts[words].sum() / counts[raw.present].sum()
    if share > 0.5 and words.sum() >= values.sum():
        return False
    grades = _few_and_recurring(raw) and counts[words].max() > 1 and share >= 0.02  # 2, 3, 5more
    codes = words.sum() > _FEW_VALUES and share >= 0.1  # ticket numbers, some with letters
    return not (grades or codes) or bool(matching(raw.trimmed, r"(?i)[+-]?inf(inity)?").any())
