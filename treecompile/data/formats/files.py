"""Opens files, and hands each to the reader of its format."""

import gzip
import io
import os
import re
import signal
import sys
import weakref
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from typing import IO, Any, cast

import polars as pl

from treecompile.common.files import paths_matching
from treecompile.common.options import ReadOptions, flag
from treecompile.data.batch import Batch, Source, numbered
from treecompile.data.formats.arff import read_arff
from treecompile.data.formats.delimited import read_delimited
from treecompile.data.formats.json_records import read_json
from treecompile.data.formats.workbook import read_workbook
from treecompile.ir.errors import DataError, OptionError

_PARQUET_MAGIC = b"PAR1"
_GZIP_MAGIC = b"\x1f\x8b"
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_BATCH_ROWS = 250_000
_START_BYTES = 2**13
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_ARFF_START = re.compile(r"(\s|%[^\r\n]*)*+@relation\s", re.IGNORECASE)
_LAYOUT_OPTIONS = ("separator", "no_header", "header_row")


def open_files(pattern: str, options: ReadOptions) -> Source:
    """A path, a pattern such as `parts/*.csv`, or `-`."""
    first, *others = paths_matching(pattern)
    source = _open_file(first, options)
    if not others:
        return source
    more = (_same_columns(_open_file(path, options), source) for path in others)
    batches = chain(source.batches, chain.from_iterable(more))
    files = [first, *others] if source.parquet_files else []
    return replace(source, name=pattern, batches=batches, parquet_files=files)


def _same_columns(part: Source, first: Source) -> Iterator[Batch]:
    if different := part.header.keys() ^ first.header.keys():
        raise DataError(f'Only one of {first.name} and {part.name} has "{min(different)}".')
    for batch in part.batches:
        yield replace(batch, frame=pl.DataFrame([batch.frame[name] for name in first.header]))


def _open_file(path: str, options: ReadOptions) -> Source:
    name = "standard input" if path == "-" else path
    if path == "-" and hasattr(signal, "siginterrupt"):
        signal.siginterrupt(signal.SIGINT, True)  # or, once Polars is loaded, Ctrl-C awaits input
    with _explaining(name, options), ExitStack() as opened:
        file = sys.stdin.buffer if path == "-" else opened.enter_context(open(path, "rb"))
        source = _read(path, name, file, options)
        still_open = opened.pop_all()

    def batches() -> Iterator[Batch]:
        with _explaining(name, options), still_open:
            yield from source.batches

    weakref.finalize(opened_batches := batches(), still_open.close)  # in case they are never read
    return replace(source, batches=opened_batches)


def _read(path: str, name: str, file: IO[bytes], options: ReadOptions) -> Source:
    stream: Any = file if hasattr(file, "peek") else io.BufferedReader(cast(Any, file))
    if compressed := stream.peek(2).startswith(_GZIP_MAGIC):
        stream = gzip.GzipFile(fileobj=stream)
    start = stream.peek(_START_BYTES)[:_START_BYTES]
    if start.startswith(_WORKBOOK_MAGIC):
        _refuse(name, "a workbook", options, "separator")
        return read_workbook(name, stream.read(), options)
    if options.sheet is not None:
        raise OptionError(f"{name} is not a workbook, so --sheet does not apply.")
    if start.startswith(_PARQUET_MAGIC):
        _refuse(name, "Parquet", options, *_LAYOUT_OPTIONS)
        return _read_parquet(
            name, path if os.path.isfile(path) and not compressed else stream.read()
        )
    try:
        text = io.TextIOWrapper(stream, options.encoding or "utf-8-sig", newline="")
    except LookupError:
        raise OptionError(f'--encoding: there is no encoding "{options.encoding}".') from None
    if options.separator is None:  # which says that the file is delimited, whatever it looks like
        plain_path = path.lower().removesuffix(".gz")
        opening = start.decode(text.encoding, "ignore").lstrip("\ufeff")
        if plain_path.endswith((".jsonl", ".ndjson", ".json")) or _JSON_START.match(opening):
            _refuse(name, "JSON", options, *_LAYOUT_OPTIONS)
            return read_json(name, text)
        if plain_path.endswith(".arff") or _ARFF_START.match(opening):
            _refuse(name, "ARFF", options, *_LAYOUT_OPTIONS)
            return read_arff(name, text)
    return read_delimited(name, text, options)


def _refuse(name: str, kind: str, options: ReadOptions, *unusable: str) -> None:
    for option in unusable:
        if getattr(options, option) not in (None, False):
            raise OptionError(f"{name} is {kind}, so {flag(option)} does not apply.")


def _read_parquet(name: str, file: str | bytes) -> Source:
    scan = pl.scan_parquet(file, glob=False, hive_partitioning=False)
    schema = scan.collect_schema()

    def batches() -> Iterator[Batch]:
        rows = scan.select(pl.len()).collect().item()
        for start in range(0, rows or 1, _PARQUET_BATCH_ROWS):
            frame = scan.slice(start, _PARQUET_BATCH_ROWS).collect()
            yield Batch(frame, numbered(name, range(start + 1, rows + 1)))

    files = [file] if isinstance(file, str) else []
    return Source(name, {each: each for each in schema}, batches(), typed=True, parquet_files=files)


@contextmanager
def _explaining(name: str, options: ReadOptions) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise DataError(
            f"{name} is not {options.encoding or 'UTF-8'} text. If it is text, name its encoding "
            "with --encoding (cp1252 and utf-16 are common). Other formats that can be read are "
            "Parquet and xlsx."
        ) from None
    except IsADirectoryError:
        raise DataError(f"{name} is a folder. Name a file, or a pattern such as *.csv.") from None
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise DataError(f"Cannot read {name}: {reason}.") from None
