"""A workbook's sheet, read as the text of its cells so that it is typed just as a CSV file is."""

import polars as pl

from treecompile.common.options import ReadOptions
from treecompile.data.batch import Batch, Source, numbered
from treecompile.data.formats.header import find_header, head_rows
from treecompile.data.formats.sheets import Sheet, load_bare_values
from treecompile.ir.errors import DataError, TreecompileError

_SAVE = "In a spreadsheet program, open and save the workbook."


def read_workbook(name: str, content: bytes, options: ReadOptions) -> Source:
    sheet = _load(name, content, options.sheet)
    notes = []
    if options.sheet is None and len(sheet.names) > 1:
        # The first is often a cover sheet. So whatever message names the table names the way out.
        name = f'{name} (sheet "{sheet.name}"; --sheet names another)'
        notes.append(f'Read the first sheet, "{sheet.name}". Choose another with --sheet.')
    used = [index for index, column in enumerate(sheet.texts) if column.count()]
    used += [index for _, index in sheet.unsaved]
    places = range(min(used, default=0), max(used, default=-1) + 1)
    frame = pl.DataFrame({str(index): sheet.texts[index] for index in places})
    header = find_header(name, frame.head(head_rows(options)).fill_null("").rows(), options)
    frame.columns = header.names
    start = header.rows_above_data
    names = dict(zip(places, header.names, strict=True))
    numbers = {key: sheet.numbers[index][start:].alias(key) for index, key in names.items()}
    unsaved = _unsaved(name, sheet, names, start)
    batch = Batch(
        frame[start:],
        numbered(name, range(start + 1, frame.height + 1)),
        unsaved,
        {key: column for key, column in numbers.items() if column.count()},
    )
    if unsaved:
        notes.append(f'Formulas in "{next(iter(unsaved))}" have no saved value. {_SAVE}')
    elif len(sheet.formulas) > 1 and all(sheet.numbers[at][row] == 0 for row, at in sheet.formulas):
        notes.append(f"Every formula holds 0, as if none had been worked out. {_SAVE}")
    return Source(name, header.headings, iter([batch]), typed=False, notes=notes + header.notes)


def _load(name: str, content: bytes, wanted: str | None) -> Sheet:
    from treecompile.data.formats.xlsx import is_xlsx, load_xlsx  # openpyxl is slow to import

    try:
        return (load_xlsx if is_xlsx(content) else load_bare_values)(name, content, wanted)
    except (TreecompileError, MemoryError):
        raise
    except Exception:  # the libraries let out whatever a damaged file makes them trip over
        raise DataError(f"{name} is a damaged workbook, or another kind of archive.") from None


def _unsaved(name: str, sheet: Sheet, names: dict[int, str], start: int) -> dict[str, str]:
    """Column → the message for whoever needs it. The other columns can still be used."""
    messages: dict[str, str] = {}
    for row, position in sheet.unsaved:
        if row >= start - 1 and names[position] not in messages:
            where = f'{name}, row {row + 1}, column "{names[position]}"'
            messages[names[position]] = f"{where}: the formula has no saved value. {_SAVE}"
    return messages
