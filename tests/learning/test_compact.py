import itertools

import numpy as np
import polars as pl
import pytest

import treecompile
from tests.support.models import EXAMPLES
from tests.support.tables import accuracy, mixed, planted, priced
from treecompile import OptionError
from treecompile.common.options import LearnOptions, ReadOptions
from treecompile.data.typed import Cells
from treecompile.ir import Tree
from treecompile.ir.to_json import to_json
from treecompile.learning.bins import COARSE_BINS, bin_cells
from treecompile.learning.measuring import cross_validated
from treecompile.learning.opening import open_dataset
from treecompile.lowering import wording

ALGORITHMS = pytest.mark.parametrize("algorithm", ["id3", "compact", "rules"])
PRUNING = pytest.mark.parametrize("algorithm", ["compact", "rules"])


def size(model):
    return len(model.ir.leaves) - bool(isinstance(model.ir.logic, Tree) and model.ir.default)


@pytest.mark.parametrize("criterion", ["gain", "gain-ratio", "gini"])
def test_a_planted_rule_is_recovered_exactly(criterion):
    table = planted(200_000)
    model = treecompile.learn(table, criterion=criterion)
    assert (size(model), accuracy(model, table)) == (3, 1)
    [flagging] = [rule for rule in model.ir.rules if rule.leaf.label == "yes"]
    tests = {
        text
        for test in flagging.conditions
        for text in wording.tests(test, model.ir.column[test.column])
    }
    assert tests == {"amount > 10000", 'region is one of "east", "north"'}


def test_a_planted_rule_is_one_rule_of_a_list():
    table = planted(30_000)
    model = treecompile.learn(table, algorithm="rules")
    assert accuracy(model, table) == 1
    assert sum(len(rule.conditions) for rule in model.ir.rules) == 2


@PRUNING
@pytest.mark.parametrize("rows", [200, 3_000, 60_000])
def test_noise_gives_few_leaves(algorithm, rows):
    assert size(treecompile.learn(planted(rows, noise=0.5), algorithm=algorithm)) == 1


def test_a_rule_survives_label_noise():
    model = treecompile.learn(planted(50_000, noise=0.2))
    assert size(model) == 3
    assert accuracy(model, planted(50_000, seed=1)) > 0.999


def test_a_many_valued_column_does_not_win_by_its_size():
    table = planted(600, noise=0.1).with_columns(shop=pl.format("s{}", pl.int_range(600) % 250))
    assert treecompile.learn(table).columns == ["amount", "region"]


def test_xor_is_found():
    rows = [{"a": a, "b": b, "y": a ^ b} for a, b in itertools.product([False, True], repeat=2)]
    for copies in (20, 5_000):
        assert treecompile.learn(rows * copies).predict(rows) == [row["y"] for row in rows]


def test_a_gap_learns_its_own_route():
    rows = [
        {"x": x, "y": "high" if x is None or x > 90 else "low"} for x in [*range(100), *[None] * 20]
    ]
    model = treecompile.learn(rows, goal="label")
    assert model.explain([{"x": None}]) == [(2, 'IF x > 90 or missing THEN y is "high"')]


@ALGORITHMS
@pytest.mark.parametrize("rows", [400, 11_000])
def test_the_model_does_not_depend_on_row_or_column_order(algorithm, rows):
    table = mixed(rows).with_columns(
        fine=np.random.default_rng(0).normal(size=rows), w=pl.int_range(rows) % 7 / 3 + 0.1
    )
    shuffled = table.sample(fraction=1, shuffle=True, seed=1).select(reversed(table.columns))
    for weight in (None, "w"):
        ours, theirs = (
            to_json(
                treecompile.learn(t, "grade", algorithm=algorithm, weight=weight, max_depth=6).ir
            )
            for t in (table, shuffled)
        )
        assert ours == theirs


@ALGORITHMS
def test_counts_are_those_of_the_rows_that_reach_each_rule(algorithm):
    table = mixed(12_000).with_columns(other=np.random.default_rng(0).normal(size=12_000))
    model = treecompile.learn(table, algorithm=algorithm)
    assert model.ir.leaves == model.recount(table).ir.leaves


@ALGORITHMS
def test_limits_hold(algorithm):
    table = mixed(1_500)
    for leaves in (1, 2, 3, 5):
        assert size(treecompile.learn(table, algorithm=algorithm, max_leaves=leaves)) <= leaves
    shallow = treecompile.learn(table, algorithm=algorithm, max_depth=2).ir
    assert max(len(rule.conditions) for rule in shallow.rules) == 2
    thick = treecompile.learn(table, algorithm=algorithm, min_rows=200).ir
    assert len(thick.leaves) > 2 and all(
        sum(leaf.counts) >= 200 or not any(leaf.counts) for leaf in thick.leaves
    )


@PRUNING
def test_max_leaves_gives_the_best_model_not_the_first(algorithm):
    """The greatest gain is in `hint`, but `a` and `b` together are exact."""
    draw = np.random.default_rng(0)
    a, b = draw.random(2_000) < 0.7, draw.random(2_000) < 0.7
    table = pl.DataFrame({"a": a, "b": b, "hint": (a & b) ^ (draw.random(2_000) < 0.1), "y": a & b})
    assert accuracy(treecompile.learn(table, algorithm=algorithm, max_leaves=3), table) == 1


@ALGORITHMS
def test_whole_weights_from_one_are_repeats(algorithm):
    table = mixed(300).select("is member", "Kind's", "other", "grade", n=pl.int_range(300) % 4)
    repeated = table[np.repeat(np.arange(300), table["n"])].drop("n")
    weighted = treecompile.learn(table, weight="n", algorithm=algorithm)
    assert weighted.predict(table) == treecompile.learn(repeated, algorithm=algorithm).predict(
        table
    )
    assert sum(sum(leaf.counts) for leaf in weighted.ir.leaves) == len(repeated)


def test_other_weights_are_relative_so_large_ones_do_not_defeat_pruning():
    table = planted(2_000, noise=0.2)
    weights = np.random.default_rng(0).integers(2_000, 9_000, 2_000)
    large, small = (
        treecompile.learn(table.with_columns(w=w), "flag", weight="w")
        for w in (weights, weights / 2**20)
    )
    assert size(large) == 3 and large.to_sql("sqlite") == small.to_sql("sqlite")


@PRUNING
def test_a_rare_class_is_named_and_class_weights_find_it(algorithm):
    draw = np.random.default_rng(0)
    x = draw.random(5_000)
    table = pl.DataFrame(
        {
            "x": x,
            "z": draw.random(5_000),
            "y": np.where((x > 0.9) & (draw.random(5_000) < 0.2), "fraud", "fine"),
        }
    )
    assert "one leaf. If a rare class matters, give --goal risk" in " ".join(
        treecompile.learn(table, algorithm=algorithm, goal="label").notes
    )
    for class_weight in ("balanced", {"fraud": 20}):
        for goal in ("label", "risk"):
            model = treecompile.learn(
                table, algorithm=algorithm, goal=goal, class_weight=class_weight
            )
            assert model.predict([{"x": 0.95, "z": 0.5}, {"x": 0.5, "z": 0.5}]) == ["fraud", "fine"]
            chance = model.predict_proba([{"x": 0.95, "z": 0.5}])[0]["fraud"]
            assert chance == pytest.approx(0.2, abs=0.04)
    with pytest.raises(OptionError, match='Did you mean "fraud"'):
        treecompile.learn(table, class_weight={"froud": 2})


def test_auto_switches_at_thirty_rows():
    assert [treecompile.learn(planted(rows)).ir.training.algorithm for rows in (29, 30)] == [
        "id3",
        "compact",
    ]


def test_notes_point_out_what_matters():
    def notes(table):
        return " ".join(treecompile.learn(table).notes)

    assert not notes(planted(500, noise=0.1))
    assert "one leaf" in notes(planted(50).with_columns(flag=pl.lit("no")))
    assert '"refund" alone predicts' in notes(
        planted(2_000).select(refund=pl.col("flag") == "yes", x="score", flag="flag")
    )
    assert "leakage" not in notes(planted(2_000))


def test_held_out_accuracy_does_not_see_the_test_rows():
    options = LearnOptions(algorithm="id3")
    for rows, method, tested in (
        (1_000, "5-fold cross-validation", 1_000),
        (15_000, "a hold-out of one row in 5", 3_000),
    ):
        with open_dataset(planted(rows, noise=0.5), ReadOptions(), options) as (data, _):
            held_out = cross_validated(data, options)
        assert (held_out.method, held_out.rows) == (method, tested)
        assert held_out.accuracy == pytest.approx(0.5, abs=0.05)


def test_rules_on_a_large_table_use_a_sample_that_keeps_the_rare_class(monkeypatch):
    monkeypatch.setattr("treecompile.learning.sampling.SAMPLE_ROWS", 2_000)
    table = planted(40_000).with_columns(flag=pl.col("amount") > 150_000)
    model = treecompile.learn(table, algorithm="rules", class_weight="balanced")
    assert model.evaluate(table)["per_class"][1]["recall"] == 1
    assert sum(sum(leaf.counts) for leaf in model.ir.leaves) == 40_000


@pytest.mark.parametrize("shape", ["normal", "skewed", "zeros", "outliers", "narrow"])
def test_coarse_bins_hold_their_values(shape):
    draw = np.random.default_rng(0)
    data = {
        "normal": draw.normal(size=70_000),
        "skewed": draw.lognormal(0, 8, 70_000),
        "zeros": draw.random(70_000) * (draw.random(70_000) < 0.05),
        "outliers": np.append(draw.random(70_000), [np.inf, -np.inf, -1e300, np.nan]),
        "narrow": 1e15 + draw.integers(0, 500, 70_000),
    }[shape]
    column = treecompile.learn(EXAMPLES / "penguins.csv").ir.columns[0]
    bins, codes = bin_cells(Cells(column, data), None, exact=False)
    present = ~np.isnan(data)
    assert COARSE_BINS / 3 < bins.size <= COARSE_BINS + 1 and not codes[~present].any()
    assert ((bins.lows[codes] <= data) & (data <= bins.highs[codes]))[present].all()


def by_shelf(classes, rows_each=30):
    """Each class has one aisle and one band of heights. One label in twenty is drawn at random."""
    draw = np.random.default_rng(0)
    item = np.arange(classes * rows_each) % classes
    label = np.where(draw.random(len(item)) < 0.05, draw.permutation(item), item)
    return pl.DataFrame(
        {
            "aisle": [f"aisle {at}" for at in item // 10],
            "height": (item % 10 + draw.uniform(0, 0.9, len(item))).round(2),
            "noise": draw.normal(size=len(item)),
            "item": [f"item {at}" for at in label],
        }
    )


def test_a_tree_of_many_classes_finds_each_gap():
    table = by_shelf(100, rows_each=200).with_columns(
        item=pl.col("aisle") + pl.col("height").floor().cast(str)
    )
    model = treecompile.learn(table)
    assert len(model.ir.leaves) == 100
    assert model.predict(table) == table["item"].to_list()


def test_rules_give_each_of_many_classes_in_any_order_of_rows_and_columns():
    table = by_shelf(150)
    model = treecompile.learn(table, algorithm="rules")
    assert len({leaf.label for leaf in model.ir.leaves}) == 150
    assert len(model.ir.leaves) < 165
    assert (np.array(model.predict(table)) == table["item"].to_numpy()).mean() > 0.94
    turned = table.reverse().select(table.columns[::-1])
    assert treecompile.learn(turned, "item", algorithm="rules") == model


@pytest.mark.parametrize("most", [1, 10, 60])
def test_rules_for_many_classes_keep_to_their_number(most):
    model = treecompile.learn(by_shelf(100), algorithm="rules", max_leaves=most)
    assert 0.8 * most <= len(model.ir.leaves) <= most


@pytest.mark.parametrize("depth", [1, 2])
def test_rules_for_many_classes_keep_to_their_depth_and_rows(depth):
    model = treecompile.learn(by_shelf(100), algorithm="rules", max_depth=depth, min_rows=50)
    assert max(len(rule.conditions) for rule in model.ir.rules) == depth
    assert min(leaf.rows for leaf in model.ir.leaves) >= 50


def test_many_classes_of_noise_give_no_rules():
    table = by_shelf(100).with_columns(pl.col("item").shuffle(0))
    assert len(treecompile.learn(table, algorithm="rules").ir.leaves) == 1


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("in_memory.binned._PAIRED_FROM_ROWS", 1),
        ("counting._BATCH_CELLS", 500),
        ("in_memory.routing._FEW_POSITIONS", -(10**9)),
    ],
)
@pytest.mark.parametrize("make", [mixed, priced])
def test_the_ways_of_counting_a_large_table_give_the_same_model(monkeypatch, setting, value, make):
    table = make(12_000).select(pl.int_range(pl.len()).mod(3).cast(str).alias("third"), pl.all())
    expected = treecompile.learn(table)
    monkeypatch.setattr(f"treecompile.learning.{setting}", value)
    assert treecompile.learn(table) == expected
