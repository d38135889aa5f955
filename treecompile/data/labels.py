"""Reads the target column, as classes or as amounts."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treecompile.common.options import TextCase
from treecompile.data.axes import read_axis
from treecompile.data.batch import CellError
from treecompile.data.numbers import is_symbol
from treecompile.data.raw import RawColumn
from treecompile.data.spellings import case_groups, tidy
from treecompile.ir import Column, Label
from treecompile.ir.cells import MISSING_MARKERS, PLAIN_NUMBER, number_readings
from treecompile.ir.errors import DataError, LimitError
from treecompile.ir.limits import MAX_CLASSES

UNKNOWN = ("", "?")
"""The class cells of rows that ask for a prediction."""
_MAX_NUMBERED_CLASSES = 100
_FEW_CLASSES = 10
MAX_AMOUNT = 1e100
_MAX_INTEGER = 1e15
_NUMBER = re.compile(rf"{PLAIN_NUMBER}|-?[0-9]+,[0-9]+")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")


class Labels(NamedTuple):
    classes: tuple[Label, ...]
    class_of: dict[str, int]
    """Raw spelling → its class. Spellings that mean "unknown" are absent."""
    notes: list[str]


def read_labels(
    target: str, counts: Mapping[str, int], as_text: bool, text_case: TextCase
) -> Labels:
    """From the rows that each raw spelling has. `as_text` makes every label text."""
    known = {raw: count for raw, count in counts.items() if tidy(raw) not in UNKNOWN}
    typed = {raw: tidy(raw).lower() for raw in known if tidy(raw).lower() not in MISSING_MARKERS}
    label_of: Mapping[str, Label] = {}
    notes: list[str] = []
    if typed and not as_text and set(typed.values()) <= {"true", "false"}:
        label_of = {raw: text == "true" for raw, text in typed.items()}
    elif typed and not as_text and all(map(_NUMBER.fullmatch, typed.values())):
        label_of = _integers(typed)
        if len(set(label_of.values())) > 2:
            notes.append(
                f'"{target}" has few different whole numbers, so they are taken as classes. To '
                f'predict an amount, give --number "{target}".'
            )
    if not label_of:
        label_of, notes = _texts(target, known, text_case)
    classes = tuple(sorted(set(label_of.values())))
    if not classes:
        raise DataError(f'No row has a class in "{target}". Name the class column with --target.')
    if len(classes) > MAX_CLASSES:
        raise LimitError(
            f'"{target}" has more than {MAX_CLASSES:,} classes, which is the limit. '
            "Is it the class column? Name that with --target."
        )
    position = {label: index for index, label in enumerate(classes)}
    return Labels(classes, {raw: position[label] for raw, label in label_of.items()}, notes)


def is_amount(counts: Mapping[str, int], rows: int) -> bool:
    """Whether a target holds fractions, or too many different numbers to be names of classes."""
    cells = {text for raw in counts if (text := tidy(raw)).lower() not in MISSING_MARKERS}
    if cells and all(map(_NUMBER.fullmatch, cells)):
        numbers = {_number(text) for text in cells}
        if any(number % 1 > 0 for number in numbers):
            return True
        many = len(numbers) > min(_MAX_NUMBERED_CLASSES, max(_FEW_CLASSES, rows / 2))
        return many and not _are_codes(cells)
    # With a word or two among them too, so that the word is pointed out.
    written = sum(
        bool(found) and (not unit or is_symbol(unit)) for unit, found in map(number_readings, cells)
    )
    return written > _FEW_CLASSES and written >= 0.95 * len(cells)


def read_amounts(raw: RawColumn, column: Column) -> NDArray[np.float64]:
    amounts = read_axis(raw, column)
    if (too_large := abs(amounts) > MAX_AMOUNT).any():
        raise CellError(int(too_large.argmax()), f"an amount must be within ±{MAX_AMOUNT:g}.")
    return amounts


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _are_codes(cells: Iterable[str]) -> bool:
    """A label such as `+1` or `007` would not survive as an integer."""
    return any(re.match(r"\+|0\d", text) for text in cells)


def integer_label(text: str) -> int | None:
    """The whole number that a class cell spells. `1,000` could be either of two, so it is none."""
    if not _NUMBER.fullmatch(text) or ("," in text and _THOUSANDS.fullmatch(text)):
        return None
    number = _number(text)
    return int(number) if number.is_integer() and abs(number) < _MAX_INTEGER else None


def _integers(cells: Mapping[str, str]) -> dict[str, int]:
    """Empty unless every label is surely a whole number. Beside `500`, `1.000` may not be 1."""
    texts = cells.values()
    in_doubt = any(map(str.isdecimal, texts)) and any(map(_THOUSANDS.fullmatch, texts))
    if in_doubt or _are_codes(texts):
        return {}
    labels = {
        raw: label for raw, text in cells.items() if (label := integer_label(text)) is not None
    }
    return labels if len(labels) == len(cells) else {}


def _texts(
    target: str, counts: Mapping[str, int], text_case: TextCase
) -> tuple[dict[str, str], list[str]]:
    groups = case_groups(counts)
    meaning, notes = dict[str, str](), list[str]()
    for group in groups:
        commonest, *others = group
        if others and text_case == "auto":
            rival = group[others[0]]
            if len(groups) == 1 or rival >= max(3, sum(group.values()) / 4):
                raise DataError(
                    f'"{target}" has the labels "{commonest}" and "{others[0]}", which differ only'
                    " in case or form. Give --text-case merge if they are one class, or"
                    " --text-case exact if they are two."
                )
        if text_case == "exact":
            meaning |= {form: form for form in group}
        else:
            meaning |= dict.fromkeys(group, commonest)
            notes += [f'Merged the label "{other}" with "{commonest}".' for other in others]
    return {raw: meaning[tidy(raw)] for raw in counts}, notes[:5]
