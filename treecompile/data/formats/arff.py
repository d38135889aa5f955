"""Weka's ARFF, dense or sparse.

SciPy reads neither strings nor sparse rows, liac-arff reads no dates, and both turn cells into
floats, so that `predict` could not give them back as typed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO

import polars as pl

from treecompile.data.batch import Batch, Source, check_width
from treecompile.ir.errors import DataError

_BATCH_CELLS = 1_000_000
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|[{{}},]|%.*|[^\s{{}},%]+""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMBER_TYPES = ("numeric", "real", "integer")

_Line = tuple[str, list[str]]
"""Where a line is, and its tokens."""


@dataclass(frozen=True)
class _Attribute:
    kind: str
    omitted: str | None
    """What a sparse row means by leaving it out."""


def read_arff(name: str, text: IO[str]) -> Source:
    lines = _lines(name, text)
    attributes = _attributes(name, lines)
    check_width(name, len(attributes))
    omitted = [attribute.omitted for attribute in attributes.values()]
    schema = dict.fromkeys(attributes, pl.String)
    numeric = [key for key, attribute in attributes.items() if attribute.kind in _NUMBER_TYPES]
    batch_rows = _BATCH_CELLS // len(attributes)

    def batch() -> Batch:
        rows = {at: _row(at, tokens, omitted) for at, tokens in islice(lines, batch_rows)}
        frame = pl.DataFrame(list(rows.values()), schema, orient="row")
        stored = (frame[key].cast(pl.Float64, strict=False) for key in numeric)
        numbers = {column.name: column.set(~column.is_finite(), None) for column in stored}
        return Batch(frame, list(rows).__getitem__, numbers=numbers)

    def batches() -> Iterator[Batch]:
        yield batch()
        while (following := batch()).frame.height:
            yield following

    texts = [key for key, each in attributes.items() if each.kind in ("nominal", "string")]
    return Source(name, {key: key for key in attributes}, batches(), typed=True, texts=texts)


def _lines(name: str, text: IO[str]) -> Iterator[_Line]:
    for number, line in enumerate(text, 1):
        tokens = _TOKEN.findall(line.removeprefix("\ufeff"))
        if tokens and tokens[-1].startswith("%"):
            tokens.pop()
        if tokens:
            yield f"{name}, line {number}", tokens


def _attributes(name: str, lines: Iterator[_Line]) -> dict[str, _Attribute]:
    attributes: dict[str, _Attribute] = {}
    for at, (keyword, *rest) in lines:
        if keyword.lower() == "@data" and attributes:
            return attributes
        if keyword.lower() == "@relation":
            continue
        if keyword.lower() != "@attribute" or len(rest) < 2:
            raise DataError(f"{at} is not ARFF: expected @attribute, a name and a type.")
        key, kind = _unquoted(at, rest[0]), rest[1].lower()
        if key in attributes:
            raise DataError(f'{at}: the column name "{key}" is a duplicate.')
        if kind == "{" and len(rest) > 2:
            attributes[key] = _Attribute("nominal", _unquoted(at, rest[2]))
        elif kind in (*_NUMBER_TYPES, "string", "date"):
            attributes[key] = _Attribute(kind, "0" if kind in _NUMBER_TYPES else None)
        else:
            raise DataError(
                f'{at}: the type "{rest[1]}" cannot be read. Those that can are numeric, string, '
                "date and a list of values in braces."
            )
    raise DataError(f"{name} is not ARFF: it has no @data line.")


def _row(at: str, tokens: list[str], omitted: list[str | None]) -> list[str | None]:
    if "{" in tokens[1:]:
        raise DataError(
            f"{at} ends with a weight in braces. Put the weights in an attribute of their own, "
            "and name it with --weight."
        )
    words = [token for token in tokens if token != ","]
    if words and words[0] == "{":
        return _sparse_row(at, words, omitted)
    if len(words) != len(omitted):
        raise DataError(
            f"{at} has {len(words)} values, but there are {len(omitted)} attributes. Write ? for "
            "a missing value, and quote a value that holds a space or a comma."
        )
    return [_value(at, word) for word in words]


def _sparse_row(at: str, words: list[str], omitted: list[str | None]) -> list[str | None]:
    places, values = words[1:-1:2], words[2:-1:2]
    known = all(
        re.fullmatch("[0-9]{1,9}", position) and int(position) < len(omitted) for position in places
    )
    if words[-1] != "}" or len(places) != len(values) or not known:
        raise DataError(
            f"{at} is not a sparse row such as {{0 1.5, 3 yes}}, whose attributes are numbered "
            f"from 0 to {len(omitted) - 1}."
        )
    row = omitted.copy()
    for position, value in zip(places, values, strict=True):
        row[int(position)] = _value(at, value)
    return row


def _value(at: str, word: str) -> str | None:
    return None if word == "?" else _unquoted(at, word)


def _unquoted(at: str, word: str) -> str:
    if word[0] not in "'\"":
        return word
    if len(word) < 2 or word[-1] != word[0]:
        raise DataError(f"{at}: a quoted value is not closed. Close its quote.")
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), word[1:-1])
