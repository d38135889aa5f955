"""Scorecards and ensembles, up to the sizes that people have."""

import itertools
import math
from dataclasses import replace

import pytest

from tests.support import servers
from tests.support.models import forest, forest_rows
from tests.support.sql import assert_expressions_agree, assert_select_agrees, on, selects_of, sql
from treecompile import LimitError, OptionError
from treecompile.ir import Column, Kind, Leaf, Link, Member, Model, Range, Rule, Scale, Sum
from treecompile.targets.sql.dialects import DIALECTS


def card(rules):
    """Rules that overlap, so that each is a term of its own."""
    members = (
        Member.of_card(Rule(at, (Range.above("x", at / 2),), Leaf(numbers=(at % 7 - 2.0,))))
        for at in range(1, rules + 1)
    )
    output = Sum((480.0,), Link.LOGISTIC, 1, 485.0, Scale(500.0, 1.0, 20.0))
    return Model("y", ("good", "risky"), (Column("x", Kind.NUMBER),), tuple(members), output)


def test_a_scorecard_is_a_sum_of_cases():
    assert sql(card(2), "mysql", select="score").splitlines() == [
        "(",
        "  480",
        "  + CASE WHEN CAST(`x` AS DOUBLE) > 0.5 THEN -1 ELSE 0 END",
        "  + 0",
        ")",
    ]


@on()
def test_a_long_scorecard_gives_its_reasons(database):
    model = card(130)
    rows = [{"x": x} for x in (None, 0, 1.6, 2.1, 2.6, 9, 100)]
    assert_select_agrees(database, model, rows, selects_of(model))


@on(but=["trino"])
@pytest.mark.parametrize("sums", [1, 3])
def test_a_long_sum_is_added_in_order(database, sums):
    dialect = DIALECTS[database.dialect]
    each = dialect.flat_addends + (sums == 1 or dialect.binds_long_sums)
    model, rows = forest(each * sums, 2, sums), forest_rows(40)
    assert_expressions_agree(database, model, rows)
    assert_select_agrees(database, model, rows, selects_of(model))


@on("sqlite")
def test_large_trees_in_a_long_sum_fit_sqlites_parser(database):
    small, large = forest(480, 2, sums=3), forest(3, 1_000, sums=3)
    model = replace(small, members=small.members + large.members)
    assert_expressions_agree(database, model, forest_rows(100))
    assert_select_agrees(database, model, forest_rows(100), selects_of(model))


@on("duckdb")
@pytest.mark.parametrize(("trees", "sums"), [(40, 1), (46, 3)])
def test_a_statement_in_stages_gives_the_same_answers(database, trees, sums):
    model, rows = forest(trees, 31, sums), forest_rows(300)
    for row, odd in zip(rows, itertools.cycle([math.nan, math.inf, -math.inf])):
        row["x03"] = odd
    assert_select_agrees(database, model, rows, ["score"])
    assert_select_agrees(database, model, rows, selects_of(model))


@on(but=["trino"])
@pytest.mark.skipif(not servers.TOOLS, reason="slow; .ci/run runs it")
@pytest.mark.parametrize("sums", [1, 10])
def test_a_thousand_trees(database, sums):
    model, rows = forest(1_000, 31, sums), forest_rows(20)
    assert_select_agrees(database, model, rows, selects_of(model))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_tree_is_written_once(dialect):
    model = forest(10, 4, sums=5)
    leaves = [DIALECTS[dialect].double(member.leaves[0].numbers[0]) for member in model.members]
    statement = sql(model, dialect, table="t", select=selects_of(model))
    assert {statement.count(leaf) for leaf in leaves} == {1}
    most = 1 if DIALECTS[dialect].in_expression else 2
    assert max(sql(model, dialect).count(leaf) for leaf in leaves) == most


def test_an_ensemble_past_a_limit_is_refused_with_it():
    small = forest(1, 101)
    with pytest.raises(
        LimitError, match="at most 64,000 leaves in an ensemble, and this model needs 101,000"
    ):
        sql(replace(small, members=small.members * 1_000), "duckdb")
    with pytest.raises(LimitError, match="at most 100 classes"):
        sql(forest(101, 2, sums=101), "duckdb")
    with pytest.raises(LimitError, match="at most 450 trees for each class"):
        sql(forest(1_400, 2, sums=3), "mysql")


@pytest.mark.parametrize(
    ("model", "select", "remedy"),
    [(card(2), "rule", "score or reasons"), (forest(2, 2), "reasons", "Only a scorecard")],
)
def test_what_a_sum_cannot_give_is_refused(model, select, remedy):
    with pytest.raises(OptionError, match=remedy):
        sql(model, "duckdb", select=select)
