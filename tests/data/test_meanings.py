"""What a column is taken to mean, and the messages for files that cannot be trusted."""

from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import treecompile
from tests.data.test_forms import HEADER, changed, table, text
from tests.support.models import EXAMPLES, module_of
from treecompile import DataError, LimitError, OptionError, TreecompileError
from treecompile.common.options import LearnOptions, ReadOptions
from treecompile.ir import Kind
from treecompile.learning.opening import open_dataset

TENNIS = (EXAMPLES / "tennis.csv").read_text()
SWIM = (EXAMPLES / "swim.csv").read_text()


@pytest.fixture
def learn(tmp_path):
    def from_text(content, **options):
        (tmp_path / "t.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return treecompile.learn(tmp_path / "t.csv", **options)

    return from_text


def read(cells, name="x", **options):
    frame = pl.DataFrame({name: cells, "other": 1, "y": ["a", "b"] * (len(cells) // 2)})
    with open_dataset(frame, ReadOptions(), LearnOptions(**options)) as (_, reading):
        return reading


@pytest.mark.parametrize(
    ("cells", "kind", "gaps"),
    [
        (["None", "NA", "null", "?"] * 2, Kind.TEXT, 0),
        (["1", "NA", "n/a", "NaN", "null", "?", "-", "#REF!"], Kind.NUMBER, 7),
        (["2021-01-02", "NA"], Kind.DATE, 1),
        (["2", "3", "4", "5more"] * 3, Kind.TEXT, 0),
        (["01234", "56789"] * 2, Kind.TEXT, 0),
        (["0", "0.5", "10", "-0.1"], Kind.NUMBER, 0),
        (["TRUE", "false", "True", ""], Kind.BOOLEAN, 1),
        (["yes", "no"] * 2, Kind.TEXT, 0),
        (["$", "$$"] * 2, Kind.TEXT, 0),
    ],
)
def test_kinds(cells, kind, gaps):
    column, found = read(cells).columns["x"]
    assert (column.kind, found) == (kind, gaps)


@pytest.mark.parametrize(
    ("name", "cells", "left_out"),
    [
        ("x", [f"K{at}" for at in range(20)], True),
        ("PassengerId", range(20), True),
        ("Unnamed: 0", range(20), True),
        ("row", range(20), True),
        ("编号", range(1, 21), True),
        ("heat_index", [at * 7 % 53 for at in range(20)], False),
        ("%", [at * 7 % 53 for at in range(20)], False),
        ("store_id", [1, 2] * 10, False),
        ("id", [at + 0.5 for at in range(20)], False),
    ],
)
def test_identifiers(name, cells, left_out):
    assert (name in read(list(cells), name).left_out) == left_out
    assert not read(list(cells), name, include=[name]).left_out


def test_an_identifier_is_kept_if_it_is_the_only_input(learn):
    assert learn("id,y\n1,a\n2,a\n3,b\n4,b\n").columns == ["id"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text([["EUR", "", "", "", "items", "(final)"], *table()]), "row 2.*units"),
        (text([HEADER, *table()], list("ABCDEF")), "row 2.*second header"),
        (SWIM.replace("swim\n", "swim\n(kind),(felt),(yes/no)\n"), "row 2.*units"),
        (TENNIS + "Total,,,,,14\n", "row 16.*totals"),
        (text([*table(), ["", "", "", "", sum(row[4] for row in table()), ""]]), "row 30.*totals"),
        (TENNIS + TENNIS, "row 16 repeats the header"),
        (text(table()[1:], table()[0]), "no header"),
        (TENNIS.partition("\n")[2], "no header"),
        (TENNIS.replace("wind", "outlook"), '"outlook" is a duplicate'),
        (TENNIS.replace("wind", " "), "column 5 has no name"),
        (TENNIS.replace("D4,Rain,", "D4,"), "row 5 has 5 cells, but the header has 6"),
        (TENNIS.replace("D4,", "D4,x,"), "row 5 has 7 cells"),
        (TENNIS.replace("Weak,Yes", 'Weak,"Yes', 1), "row 4.*not closed"),
        (
            text(changed(table(), "day", lambda d: f"{d.day % 12 + 1}/{d.month}/{d.year}")),
            "row 2.*ambiguous.*--date-format",
        ),
        (text(changed(table(), "day", lambda d: f"{d:%d/%m/%y}")), "--date-format"),
        ('x,y\n"1,234",a\n"2,500",b\n7,a\n', 'row 2, column "x".*ambiguous.*--decimal'),
        ("x;y\n1.234;a\n2.500;b\n7;a\n", "ambiguous.*--decimal"),
        (text(changed(table(), "count", lambda n: f"{n}%", 2)), "no percent sign"),
        ("x,y\n$5,a\n€6,b\n", "another currency"),
        (TENNIS + "Total,,,,,14\nExported today,,,,,\n", "row 16.*totals"),
        ("x,y\n" + "1.5,a\n2.5,a\ninf,b\n" * 9, '"inf" is not a number'),
        ("x,y\n1,a\n2,a\n10²,b\n", '"10²" is not a number'),
        ("x\ty\n1.500\ta\n900\tb\n", "ambiguous.*--decimal"),
        ("", "is empty"),
        ("x,y\n", "no rows"),
        ("y\na\nb\n", "no column to learn from"),
        ("x,y\n1,?\n2,\n", "No row has a class"),
        (bytes(range(256)) * 4, "not UTF-8 text"),
        (b"PK\x03\x04 and no more", "damaged workbook"),
        (b"PAR1 and no more", "Cannot read"),
        (b"\x1f\x8b\x08\0 and no more", "Cannot read"),
        ('{"x": 1, "y": "a"}\n{"x": 2', "line 2 is not a JSON object"),
        ("x,y\n" + "1,Yes\n2,yes\n3,no\n" * 5, "differ only in case.*--text-case"),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_a_message_names_the_cause(learn, content, message):
    with pytest.raises(DataError, match=message):
        learn(content)


def test_options_settle_what_is_ambiguous(learn):
    content = 'x,y\n"1,234",a\n"2,500",b\n'
    assert "x <= 2000" in learn(content, decimal="point").to_rules()
    assert "x <= 2\n" in learn(content, decimal="comma").to_rules()
    assert (
        "x < 2021-04-01"
        in learn("x,y\n01/03/21,a\n02/04/21,b\n", date_format="%d/%m/%y").to_rules()
    )
    labels = "x,y\n" + "1,Yes\n2,yes\n3,no\n" * 5
    assert [len(learn(labels, text_case=case).classes) for case in ("exact", "merge")] == [3, 2]


@pytest.mark.parametrize("values", [5, 100_000])
def test_a_stray_word_is_named_however_late(learn, values):
    content = (
        "x,y\n"
        + "".join(f"{at % values},{'ab'[at % 2]}\n" for at in range(150_000))
        + "twelve,a\n3,b\n"
    )
    with pytest.raises(DataError, match=r'row 150002, column "x": "twelve".*--categorical "x"'):
        learn(content)
    learn(content, categorical=["x"])


def test_a_short_row_is_found_however_late(learn):
    with pytest.raises(DataError, match="row 50002 has 2 cells"):
        learn("x,z,y\n" + '1,"u,v",\n2,u,a\n' * 25_000 + "3,a\n4,u,b\n")


def test_case_is_merged_unless_it_is_a_real_distinction(learn):
    genes = "gene,y\n" + "AA,tall\nAa,tall\naa,short\nbb,short\n" * 12
    assert learn(genes).ir.column["gene"].values == ("AA", "Aa", "aa", "bb")
    assert learn(genes, text_case="merge").ir.column["gene"].values == ("AA", "bb")
    model = learn("region,y\n" + "North,a\nNorth,a\nnorth ,a\nSouth,b\n" * 12)
    assert model.ir.column["region"].spellings == {"north ": "North"}
    assert '"north " with "North"' in " ".join(model.notes)
    assert module_of(model.ir)["predict"]({"region": "north "}) == "a"


def test_rare_values_are_pooled_and_the_model_stays_small():
    shops = [f"shop {at}" for at in range(5_000)] * 2 + ["big"] * 3_000
    model = treecompile.learn(pl.DataFrame({"shop": shops, "y": [shop == "big" for shop in shops]}))
    assert model.predict([{"shop": "big"}, {"shop": "shop 4999"}, {"shop": "new"}]) == [
        True,
        False,
        False,
    ]
    assert len(model.to_rules()) < 5_000


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        ("1 0 1.0 NA", [0, 1]),
        ("true FALSE", [False, True]),
        ("+1 -1", ["+1", "-1"]),
        ("01 02", ["01", "02"]),
        ("NA + -", ["+", "-", "NA"]),
        ('"1,0" "2,0"', [1, 2]),
        ("0.000 1.000", [0, 1]),
        ('"1,000" "2,000"', ["1,000", "2,000"]),
        ("500 1.000", ["1.000", "500"]),
        ("1 1e99999999999999999999", ["1", "1e99999999999999999999"]),
    ],
)
def test_labels_keep_their_type(learn, cells, classes):
    assert repr(
        learn("x,y\n" + "".join(f"{at},{cell}\n" for at, cell in enumerate(cells.split()))).classes
    ) == repr(classes)


def test_a_numbered_class_is_one_class_however_it_is_written(learn):
    model = learn("x,y\na,1\nb,2\na,1\nb,2\n")
    cells = ["1,0", "01", "1.0", "1e0", "3", "3.0", "\uff0d4"]
    figures = model.evaluate([{"x": "a", "y": cell} for cell in cells])
    assert figures["classes"] == [1, 2, 3, -4]
    assert [row[0] for row in figures["confusion"]] == [4, 0, 2, 1]


@pytest.mark.parametrize("command", [["evaluate"], ["diff", EXAMPLES / "tennis_model"]])
def test_a_repeated_header_is_not_counted_as_a_wrong_answer(cli, command):
    Path("t.csv").write_text(TENNIS + TENNIS)
    message = cli(*command, EXAMPLES / "tennis_model", "t.csv", status=2).stderr
    assert "row 16 repeats the header" in message


def test_verify_does_not_count_blank_rows(cli):
    Path("t.csv").write_text(TENNIS + ",,,,,\n")
    padded, clean = (
        cli("verify", EXAMPLES / "tennis_model", data).stdout
        for data in ("t.csv", EXAMPLES / "tennis.csv")
    )
    assert padded == clean


def test_an_unknown_name_suggests_the_nearest(learn):
    for option in ({"target": "ply"}, {"ignore": ["wind", "plai"]}):
        with pytest.raises(OptionError, match='Did you mean "play"'):
            learn(TENNIS, **option)
    with pytest.raises(OptionError, match='Did you mean "max_depth"'):
        learn(TENNIS, maxdepth=2)


def test_limits(learn):
    with pytest.raises(LimitError, match="10,000 columns"):
        learn(",".join(f"c{at}" for at in range(10_001)) + "\n")
    with pytest.raises(LimitError, match="1,000 classes"):
        learn("x,y\n" + "".join(f"1,k{at}\n" for at in range(1_001)))


@pytest.mark.parametrize("data", [5, {"x": [1]}, [[1, 2]], [], None])
def test_what_is_not_a_table_is_a_typed_error(data):
    with pytest.raises(TreecompileError):
        treecompile.learn(data)


def test_commas_in_cells_do_not_pass_for_the_separator(learn):
    assert learn("w, kg;h, cm;y\n" + "1,5;2,5;a\n2,5;3,5;b\n" * 5).classes == ["a", "b"]
    assert learn("City, State\ty\n" + "Austin, TX\ta\nReno, NV\tb\n" * 5).columns == ["City, State"]


def test_accountants_negatives_are_numbers(learn):
    assert "x <= 0\n" in learn('x,y\n(2.50),bad\n3-,bad\n"($1,200.00)",bad\n4,good\n').to_rules()


def test_numbers_that_become_text_do_so_with_a_note():
    assert '"unknown" are not numbers' in " ".join(
        read([*map(str, range(12)), "unknown", "unknown"] * 4).notes
    )


def test_unusual_but_true_rows_are_not_refused(learn):
    assert learn("colour,y\ngreen,?\n" + "red,yes\nblue,no\n" * 9).classes == ["no", "yes"]
    rows = "smoker,default,n\n" + "smoker,default,n\nsmoker,paid,m\nnever,paid,m\n" * 3
    assert learn(rows, target="default").ir.training.rows == 9


def test_only_rows_with_a_class_need_a_weight(learn):
    assert learn("x,w,y\n1,1,a\n2,3,b\n0,,?\n", weight="w").ir.training.rows == 4
    for weight in ("", "-1", "1e308"):
        with pytest.raises(DataError, match='row 3, column "w": a weight'):
            learn(f"x,w,y\n1,1,a\n2,{weight},b\n", weight="w")


def test_options_and_rows_of_the_wrong_type_are_typed_errors():
    frame = pd.read_csv(EXAMPLES / "tennis.csv")
    model = treecompile.learn(frame, ignore=frame.columns[:2])
    assert "outlook" not in model.columns
    with pytest.raises(OptionError, match="name of a column"):
        treecompile.learn(frame, frame["play"])
    with pytest.raises(DataError, match="one row is a list of one"):
        model.predict(frame.iloc[0])
