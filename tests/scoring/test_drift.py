"""Watching a model: alarms for real change, and none for chance."""

import json
from functools import cache

import numpy as np
import polars as pl
import pytest

import treecompile
from tests.support.models import forest, forest_rows
from treecompile import Model

LEARNERS = {
    "unpruned": ("late", {"algorithm": "id3"}),
    "labels": ("late", {"goal": "label"}),
    "risk": ("late", {"goal": "risk"}),
    "list": ("late", {"algorithm": "rules"}),
    "card": ("late", {"algorithm": "scorecard"}),
    "amounts": ("loss", {}),
}


def loans(rows, seed, older=0.0, young_risk=0.6):
    random = np.random.default_rng(seed)
    age = random.uniform(18, 70, rows).round() + older
    region = random.choice(list("NESWX"), rows, p=[0.4, 0.3, 0.2, 0.097, 0.003])
    risk = np.where(age < 35, young_risk, 0.1) + np.where(region == "N", 0.25, 0)
    return pl.DataFrame(
        {
            "age": age,
            "region": region,
            "noise": random.normal(size=rows).round(1),
            "late": np.where(random.random(rows) < risk, "yes", "no"),
            "loss": (1_000 * risk * random.lognormal(0, 0.7, rows)).round(2),
        }
    )


@cache
def learned(kind, rows=2_000, seed=0):
    target, options = LEARNERS[kind]
    return treecompile.learn(loans(rows, seed).select("age", "region", "noise", target), **options)


def alarms(model, rows):
    return {(each["kind"], each["subject"]) for each in model.evaluate(rows)["drift"]["alarms"]}


def kinds(model, rows):
    return {kind for kind, _ in alarms(model, rows)}


@pytest.mark.parametrize("kind", LEARNERS)
def test_rows_like_the_training_rows_raise_no_alarm(kind):
    """Few old rows and many new ones show most of what the training rows flatter."""
    for seed, old_rows in enumerate([100, 300, 300, 2_000]):
        model = learned(kind, old_rows, seed)
        for new_rows in (1, 5, 50, 500, 20_000):
            assert alarms(model, loans(new_rows, 1_000 * seed + new_rows + 10)) == set()


@pytest.mark.parametrize("kind", [*LEARNERS][1:])
def test_other_rows_or_other_outcomes_raise_one(kind):
    model, target = learned(kind), LEARNERS[kind][0]
    assert {"stability", "share"} <= kinds(model, loans(1_000, 9, older=12).drop(target))
    found = kinds(model, loans(1_000, 9, young_risk=0.2))
    assert ("mean" if kind == "amounts" else "hit_rate") in found
    assert not found & {"stability", "share"}


def test_a_change_spread_over_many_small_rules_shows_in_the_whole():
    assert ("class", "yes") in alarms(learned("unpruned"), loans(2_000, 9, young_risk=0.2))


def test_a_real_but_tiny_shift_raises_none_however_many_rows_show_it(tmp_path):
    (tmp_path / "r.txt").write_text('IF x > 0 THEN y is "a" OTHERWISE y is "b"')

    def rows(above):
        return pl.DataFrame({"x": np.arange(100_000) - (100_000 - above) + 0.5, "y": "a"})

    model = treecompile.load(tmp_path / "r.txt").recount(rows(50_000))
    assert alarms(model, rows(52_000)) == set()
    figures = model.evaluate(rows(75_000))
    assert figures["drift"]["stability_index"] == pytest.approx(0.25 * np.log(3), rel=1e-3)
    assert [(each["share_before"], each["share"]) for each in figures["per_rule"]] == [
        (0.5, 0.75),
        (0.5, 0.25),
    ]


def spoilt(rows):
    every_tenth = pl.int_range(pl.len()) % 10 == 0
    return rows.with_columns(
        age=pl.when(~every_tenth).then("age"),
        region=pl.when(every_tenth).then(pl.lit("Z")).otherwise("region"),
    )


def test_new_gaps_and_new_values_are_named():
    rows = spoilt(loans(1_000, 9))
    assert {("gaps", "age"), ("new_values", "region")} <= alarms(learned("risk"), rows)
    assert ("gaps", "age") in alarms(learned("list"), rows)
    assert learned("risk").evaluate(rows)["drift"]["per_column"] == [
        {"column": "age", "gaps": 100, "unknown": 0, "values": []},
        {"column": "region", "gaps": 0, "unknown": 100, "values": ["Z"]},
    ]


def test_shares_are_of_all_the_rows_though_only_some_have_an_outcome_yet():
    rows = loans(2_000, 9).with_columns(late=pl.when(pl.col("age") < 35).then("late"))
    figures = learned("risk").evaluate(rows)
    assert figures["rows"] < figures["drift"]["rows"] == 2_000
    assert not kinds(learned("risk"), rows) & {"stability", "share"}
    assert "accuracy" not in learned("risk").evaluate(rows.with_columns(late=pl.lit("")))


def test_an_ensemble_is_watched_by_its_scores():
    def rows(seed):
        return [row | {"y": at % 2} for at, row in enumerate(forest_rows(1_000, seed))]

    model = Model(forest(8, 6)).recount(rows(0))
    assert alarms(model, rows(1)) == set()
    assert "stability" in kinds(model, [row | {"x01": 0, "x02": 0, "x03": 0} for row in rows(1)])


def test_a_scheduled_job_can_fail_on_drift(cli, tmp_path):
    learned("risk").save("m.json")
    (tmp_path / "same.csv").write_text(loans(500, 9).drop("late").write_csv() + ",,,\n")
    loans(500, 9, older=15).drop("late").write_csv("older.csv")
    same = cli("evaluate", "m.json", "same.csv", "--fail-on-drift")
    assert "nothing has moved beyond chance, in 500 rows against 2,000" in same.stdout
    assert 'no column "late"' in same.stderr
    assert "Rows that meet rule" in cli("evaluate", "m.json", "older.csv").stdout
    failed = cli("evaluate", "m.json", "older.csv", "--fail-on-drift", "--json", status=1)
    assert json.loads(failed.stdout)["drift"]["alarms"]
    cli("evaluate", "m.json", "older.csv", "--target", "late", status=2)
    cli("compile", "m.json", "--to", "rules", "-o", "r.txt")
    assert "not measured" in cli("evaluate", "r.txt", "older.csv").stdout
    assert "--data" in cli("evaluate", "r.txt", "older.csv", "--fail-on-drift", status=2).stderr


def test_a_recounted_model_knows_which_gaps_and_values_are_usual(tmp_path):
    rules = 'IF age < 35 OR region is "N" THEN late is "yes" OTHERWISE late is "no"'
    (tmp_path / "r.txt").write_text(rules)
    written = treecompile.load(tmp_path / "r.txt")
    written.recount(spoilt(loans(2_000, 0))).save(tmp_path / "m.json")
    assert alarms(treecompile.load(tmp_path / "m.json"), spoilt(loans(2_000, 9))) == set()
    assert ("gaps", "age") in alarms(written.recount(loans(2_000, 0)), spoilt(loans(2_000, 9)))


def test_values_that_only_kept_rules_met_are_not_new(tmp_path):
    (tmp_path / "kept.txt").write_text('IF region is "N" THEN late is "yes"')
    rows = loans(2_000, 0).drop("loss")
    model = treecompile.learn(rows, keep=tmp_path / "kept.txt", goal="label")
    assert alarms(model, loans(5_000, 9)) == set()
    assert "share" in kinds(model, loans(5_000, 9, older=12))


def test_an_alarm_about_a_mean_gives_the_rules_name(tmp_path):
    path = tmp_path / "rules.txt"
    path.write_text('RULE "Young" IF age < 35 THEN loss is 850.5 OTHERWISE loss is 250.5', "utf-8")
    model = treecompile.load(path).recount(loans(2_000, 0))
    found = model.evaluate(loans(2_000, 1, young_risk=0.1))["drift"]["alarms"]
    [text] = [each["text"] for each in found if each["kind"] == "mean"]
    assert text.startswith('Rule 1 "Young" gives 850')
