"""Workbooks: cells as they were shown, with their stored numbers beside them."""

import csv
import io
import re
import zipfile
from datetime import date, datetime, time

import pytest
import xlsxwriter

import treecompile
from tests.data.test_formats_layout import FAULTS, PLANTS, table_in
from treecompile import DataError, OptionError
from treecompile.common.options import ReadOptions
from treecompile.data.sources import open_rows

ROWS = [line.split(",") for line in PLANTS.splitlines()]
ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
NUMBERS = [
    (2.0, "General", "2"),
    (0.1 + 0.2, "General", "0.3"),
    (1.125, "0.00", "1.13"),
    (0.089, "0.00%", "8.90%"),
    (-0.5, "0%", "-50%"),
    (67349, '"$"#,##0', "$67,349"),
    (-1200.5, ACCOUNTING, "($1,200.50)"),
    (0, ACCOUNTING, "$0.00"),
    (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
    (-3, "0.0;[Red]0.0", "-3.0"),
    (1234, "00000", "01234"),
    (1.5, "0.##", "1.5"),
    (1.5, "# ?/?", "1.5"),
    (12345.678, "0.00E+00", "12345.678"),
    (2_500_000, '0.0,,"M"', "2500000"),
]
TIMES = [
    (date(2021, 3, 4), "mm/dd/yy", "2021-03-04"),
    (datetime(2021, 3, 4, 9, 30), "d mmm h:mm", "2021-03-04 09:30:00"),
    (time(9, 30), "h:mm AM/PM", "09:30"),
]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return path


def test_cells_are_read_as_shown_and_numbers_in_full(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "x")
        for at, (value, form, _) in enumerate(NUMBERS + TIMES, 1):
            sheet.write(at, 0, value, book.add_format({"num_format": form}))
        sheet.write_blank(99, 5, None, book.add_format({"bold": True}))
    with open_rows(tmp_path / "t.xlsx", ReadOptions(header_row=1)) as source:
        batch = source.whole()
    assert batch.frame.rows() == [(shown,) for *_, shown in NUMBERS + TIMES]
    stored = [pytest.approx(value, rel=1e-15) for value, *_ in NUMBERS]
    assert batch.numbers["x"].to_list() == stored + [None] * len(TIMES)


def test_predict_echoes_what_was_shown(cli):
    result = cli("predict", FAULTS / "size_rules.txt", FAULTS / "formatted_cells.xlsx")
    assert list(csv.reader(io.StringIO(result.stdout)))[1] == [
        *("01234", "123456789012345", "09:30:00", "2024-01-02 03:04:05", "TRUE", "#N/A"),
        *("12.5%", "30:00:00", "", "7", "big"),
    ]
    assert '"f" have no saved value' in result.stderr


def test_a_needed_formula_with_no_value_is_refused(cli):
    data = FAULTS / "uncached_formula.xlsx"
    message = cli("predict", FAULTS / "size_rules.txt", data, status=2).stderr
    assert 'row 2, column "x"' in message and "open and save the workbook" in message
    with pytest.raises(DataError, match="open and save the workbook"):
        treecompile.learn(data)


def test_formulas_give_their_saved_values(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        sheet.write_formula(1, 0, "=1/8", book.add_format({"num_format": "0.0%"}), 0.125)
        sheet.write_formula(3, 1, '="a"', None, "a")
    assert table_in(tmp_path / "t.xlsx")[1:] == ([["12.5%", ""], ["", ""], ["", "a"]], "")
    never_worked_out = workbook(tmp_path / "u.xlsx", Data=[["x", "y"], ["=1+1", "=2+2"]])
    assert "open and save the workbook" in table_in(never_worked_out)[2]


@pytest.mark.parametrize("cover", [[], [["Plants"], ["Made in May"]], [["Title", "Plants"]]])
def test_a_cover_sheet_gets_a_message_that_names_the_option(cli, cover):
    path = workbook("t.xlsx", Cover=cover, Data=ROWS)
    assert "--sheet" in cli("learn", path, status=2).stderr
    assert "--sheet" in cli("predict", FAULTS / "size_rules.txt", path, status=2).stderr
    assert table_in(path, sheet="Data") == (ROWS[0], ROWS[1:], "")


def test_layout_options(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Data=[[], ["a", "b", "c"], *ROWS])
    assert table_in(path, header_row=3) == (ROWS[0], ROWS[1:], "")
    path = workbook(tmp_path / "u.xlsx", Data=ROWS[1:])
    assert table_in(path, no_header=True) == (["x1", "x2", "x3"], ROWS[1:], "")
    with pytest.raises(DataError, match="--no-header"):
        table_in(path)
    with pytest.raises(OptionError, match="--separator does not apply"):
        table_in(path, separator=";")


def test_an_ods_workbook_is_read(tmp_path):
    def cell(value):
        if isinstance(value, str):
            text = f"<text:p>{value}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in [["x", "y"], [1.125, "a"], [2, "b"]]
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert table_in(tmp_path / "t.ods")[:2] == (["x", "y"], [["1.125", "a"], ["2", "b"]])


def rewritten(path, change):
    """The workbook with each part's XML changed, as another program might have written it."""
    with zipfile.ZipFile(path) as file:
        parts = {name: change(file.read(name).decode()) for name in file.namelist()}
    with zipfile.ZipFile(path, "w") as file:
        for name, text in parts.items():
            file.writestr(name, text)
    return path


def strict(xml):
    for usual, own in (
        ("spreadsheetml/2006/main", "spreadsheetml/main"),
        ("officeDocument/2006/relationships", "officeDocument/relationships"),
    ):
        xml = xml.replace(f"schemas.openxmlformats.org/{usual}", f"purl.oclc.org/ooxml/{own}")
    return xml


@pytest.mark.parametrize(
    "change",
    [
        strict,
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: re.sub(r'<dimension ref=".*?"', '<dimension ref="A1"', xml),
    ],
    ids=["strict", "no addresses", "a wrong size"],
)
def test_other_programs_ways_of_writing_a_sheet(tmp_path, change):
    path = rewritten(workbook(tmp_path / "t.xlsx", Data=ROWS), change)
    assert table_in(path) == (ROWS[0], ROWS[1:], "")


@pytest.mark.parametrize("inline", [False, True])
def test_text_is_read_as_it_was_typed(tmp_path, inline):
    texts = ["a\rb", "a\x0bb", "_x000D_", "x005F_", " <&> "]
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"constant_memory": inline}) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", *texts])
        sheet.write_rich_string(len(texts) + 1, 0, "two ", book.add_format({"bold": True}), "fonts")
    assert table_in(tmp_path / "t.xlsx")[1] == [[text] for text in [*texts, "two fonts"]]


def test_dates_count_from_the_workbooks_own_epoch(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"date_1904": True}) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "x")
        sheet.write_column(1, 0, [date(2021, 3, 4), 1e12], book.add_format({"num_format": 14}))
    assert table_in(tmp_path / "t.xlsx", header_row=1)[1] == [["2021-03-04"], ["#VALUE!"]]
