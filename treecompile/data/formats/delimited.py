"""CSV and its kin, a block at a time, with every cell kept as it was typed."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

import numpy as np

from treecompile.common.options import ReadOptions
from treecompile.data.batch import Batch, Source, check_width, numbered
from treecompile.data.formats.blocks import MAX_LINE, Block, UnclosedQuoteError, blocks_of
from treecompile.data.formats.header import Header, find_header, head_rows
from treecompile.data.formats.separators import SPACES, guess_separator, named_separator
from treecompile.ir.errors import DataError, LimitError

_HEAD_CHARACTERS = 2**16
_HEAD_LINES = 20
_BLOCK_CHARACTERS = 2**21


def read_delimited(name: str, text: IO[str], options: ReadOptions) -> Source:
    head = _piece(name, text, _HEAD_CHARACTERS).removeprefix("\ufeff")
    if "\0" in head.partition("\n")[0]:
        raise UnicodeError  # binary, or UTF-16 with no byte-order mark
    header_row = options.header_row or 1
    for _ in range(header_row + _HEAD_LINES):  # the first rows, however wide or far down
        if not (line := _piece(name, text, 0)):
            break
        head += line
    head, separator, notes = _separator(name, head, options)
    pieces = chain([head], iter(lambda: _piece(name, text, _BLOCK_CHARACTERS), ""))
    blocks = blocks_of(pieces, separator)
    first_blocks: list[Block] = []
    records: list[list[str]] = []
    try:
        while len(records) < header_row + _HEAD_LINES and (block := next(blocks, None)):
            rows = head_rows(options) - len(records)
            check_width(name, block.widths[:rows].max())
            first_blocks.append(block)
            records += block.head(rows)
    except UnclosedQuoteError:
        raise _unclosed(name, len(records) + 1) from None
    header = find_header(name, records, options)
    batches = _batches(name, chain(first_blocks, blocks), header)
    return Source(
        name, header.headings, batches, typed=False, separator=separator, notes=notes + header.notes
    )


def _piece(name: str, text: IO[str], size: int) -> str:
    """About `size` characters, to the end of a line."""
    start, rest = text.read(size), text.readline(MAX_LINE)
    if len(rest) == MAX_LINE:
        raise LimitError(f"{name} has a line of over {MAX_LINE:,} characters, which is the limit.")
    piece = start + rest
    return piece + "\n" if piece and not piece.endswith(("\r", "\n")) else piece


def _separator(name: str, head: str, options: ReadOptions) -> tuple[str, str, list[str]]:
    """The head with any `sep=` line emptied, the separator, and notes."""
    if declared := re.match(r'"?sep=(.)"?[^\w\r\n]*(?:\r\n?|\n)', head, re.IGNORECASE):
        head = "\n" + head[declared.end() :]
    if options.separator is not None:
        return head, named_separator(options.separator), []
    if declared:
        return head, named_separator(declared[1], f"{name}: sep="), []
    separator = guess_separator(head, options.header_row or 1)
    note = 'The cells were split at spaces. To keep each line whole, give --separator ",".'
    return head, separator, [note] if separator == SPACES else []


def _batches(name: str, blocks: Iterator[Block], header: Header) -> Iterator[Batch]:
    row = 1
    try:
        for block in blocks:
            frame, uneven = block.read(len(header.headings))
            frame.columns = header.names
            numbers = range(row, row + frame.height)
            row += frame.height
            if numbers[0] > header.rows_above_data and not uneven:
                yield Batch(frame, numbered(name, numbers))
            elif numbers[-1] >= header.rows_above_data:
                kept = np.arange(numbers.start, numbers.stop) > header.rows_above_data
                for index in uneven:
                    at = f"{name}, row {numbers[index]}"
                    kept[index] = kept[index] and _is_row(at, block, index, header)
                rows = np.flatnonzero(kept)
                yield Batch(frame[rows], numbered(name, numbers[0] + rows))
    except UnclosedQuoteError:
        raise _unclosed(name, row) from None


def _is_row(at: str, block: Block, index: int, header: Header) -> bool:
    """Of a line with more or fewer cells than the header. Only empty ones may make up the gap."""
    width, cells = len(header.headings), block.widths[index]
    if block.is_blank(index):
        return width == 1  # where an empty line is a row with a missing value
    if cells < header.named_width or (cells > width and not block.is_blank(index, width)):
        raise DataError(
            f"{at} has {cells} cells, but the header has {header.named_width}. Give every row one "
            "cell for each column, quote a cell that holds the separator, and delete any note or "
            "totals row. If the layout was misjudged, give --separator or --header-row."
        )
    return True


def _unclosed(name: str, row: int) -> DataError:
    return DataError(
        f"{name}, row {row}: a quoted cell is not closed properly. Close its quote, and write a "
        'quote inside it as "", not as \\". If cells are divided by another mark, give --separator.'
    )
