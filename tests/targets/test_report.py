"""The report's figures. test_report_in_browser.py has how it behaves."""

import html
import json
import re
from dataclasses import replace

import pytest
from hypothesis import given

from tests.support.models import bushy_tree, risk_models
from tests.support.shown_models import AMOUNTS, CARD, CARS, ENSEMBLE, RISK
from treecompile.common.options import OutputOptions
from treecompile.ir import Assessment, Leaf, Training
from treecompile.ir.figures import Ranking
from treecompile.ir.from_json import from_json
from treecompile.ir.to_json import to_json
from treecompile.lowering.counted import in_bands, interval, risk_groups
from treecompile.targets.registry import JSON, REPORT
from treecompile.targets.report_charts import gains_chart, size_chart
from treecompile.targets.report_verdict import verdict_of


def section(model, name):
    """Its words, without markup."""
    found = re.search(rf'<section id="{name}".*?>(.*?)</section>', REPORT.write(model), re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", found[1])).split())


def measured(model, confusion, ranking=None):
    return replace(
        model, training=Training("compact", 1000, Assessment("a test", confusion, ranking))
    )


def test_the_page_has_its_title_and_the_saved_models_fingerprint():
    page = REPORT.write(RISK, OutputOptions(title="Loans <2027>"))
    assert "<title>Loans &lt;2027&gt;</title>" in page
    assert f"<code>{json.loads(to_json(RISK))['fingerprint']}</code>" in page


def test_the_verdict_of_risk_says_what_is_found_and_how_sure_the_ranking_is():
    words = section(RISK, "verdict")
    assert 'Flags 9% of rows, finds 41% of the "bad" rows' in words
    assert "AUC: 0.880 ± 0.039" in words
    assert '0.8 points worse than always answering "good"' in words
    assert "5-fold cross-validation" in words and verdict_of(RISK).warning is None


def test_the_verdict_of_labels_names_the_guess_to_beat_and_the_rare_cases_found():
    words = section(measured(replace(RISK, positive=None), ((130, 170), (80, 620))), "verdict")
    assert '75% of rows: 5 points better than always answering "good"' in words
    assert 'finds 130 of the 300 "bad" rows' in words


def test_the_verdict_of_amounts_is_in_the_targets_units():
    words = section(AMOUNTS, "verdict")
    assert "7,400" in words and "131,000" in words and "R²: 0.900" in words
    assert "412,000 20 35,100" in section(AMOUNTS, "rules")


@pytest.mark.parametrize(
    "model",
    [
        measured(replace(RISK, positive=None), ((30, 270), (80, 620))),
        measured(RISK, ((10, 90), (80, 820)), Ranking(0.53, 0.03)),
        replace(RISK, training=None).with_leaves(
            [Leaf("bad", (1, 99)), Leaf("good", (10, 90)), Leaf("good", (89, 711))]
        ),
    ],
)
def test_a_model_no_better_than_guessing_gets_a_warning(model):
    assert "no better than guessing" in section(model, "verdict")


def test_only_figures_of_unseen_rows_are_headlined():
    assert verdict_of(CARS).tiles == () and verdict_of(RISK).tiles
    assert "has not been measured. What follows is of the 201 training" in section(CARS, "verdict")
    assert "has not been measured" in section(ENSEMBLE, "verdict")


def test_a_rules_figures_are_called_training_figures_and_show_their_uncertainty():
    words = section(CARS, "rules")
    assert "Right in training" in words and "unacc 2 100% 34–100%" in words
    assert "bad 57% 100 60% 50–70% 6.00" in section(RISK, "rules")


def test_the_interval_is_wilsons():
    from scipy.stats import binomtest

    for right, rows in ((0, 5), (2, 2), (41, 100), (999, 1000)):
        expected = binomtest(right, rows).proportion_ci(method="wilson")
        assert interval(right / rows, rows) == pytest.approx(tuple(expected), abs=1e-4)


def test_gains_take_the_riskiest_rows_first():
    chart = gains_chart(RISK, risk_groups(RISK), RISK.training.assessment)
    assert [(round(x, 6), round(y, 6)) for x, y in chart.curve] == [
        (0, 0),
        (0.1, 0.6),
        (0.2, 0.9),
        (1, 1),
    ]
    assert [(mark.x, mark.y) for mark in chart.marks] == [(0.1, 0.6), (0.09, 0.41)]


@given(risk_models())
def test_bands_keep_every_row_and_stay_on_one_side_of_the_cut_off(model):
    groups = risk_groups(model)
    bands = in_bands(groups, 3)
    assert sum(band.rows for band in bands) == sum(group.rows for group in groups)
    assert sum(b.positives for b in bands) == pytest.approx(sum(g.positives for g in groups))
    assert all(band.flagged in (0, band.rows) for band in bands)


def test_a_card_has_its_scale_cut_off_and_bands():
    words = section(CARD, "card")
    assert 'is "overdrawn" +34 1 200 45% 38–52% 4.50' in words
    assert "(or missing) +11" in words and "(or unseen) -21" in words
    assert "anything else or missing 0" in words
    assert "FROM 500 POINTS" in words and "460 500 540" in words and "20% 50% 80%" in words
    assert "508 yes 60 56.9% 75% 62–85% 7.50 6% 45%" in section(CARD, "risk")
    assert verdict_of(CARD).figures.confusion == ((45, 55), (15, 885))


def test_the_table_is_named_and_quality_is_drawn_against_size():
    sizes = ((1, 0.6), (3, 0.8), (8, 0.75))
    training = Training("compact", 9, table="<loans>.csv", by_size=sizes)
    model = replace(bushy_tree(3), training=training)
    assert from_json(JSON.write(model)) == (model, [])
    page = REPORT.write(model)
    assert "9 rows of <bdi>&lt;loans&gt;.csv</bdi>" in page
    assert "<title>At most 3 leaves: 80%</title>" in page
    assert 'id="size"' not in REPORT.write(bushy_tree(3))


def test_the_size_chart_names_each_limit_marks_the_models_own_and_magnifies_no_noise():
    sizes = ((2, 0.7001), (3, 0.7004), (6, 0.6998))
    chart = size_chart(replace(RISK, training=replace(RISK.training, by_size=sizes)))
    assert [text for _, text in chart.x_ticks] == ["2", "3", "6"]
    assert [mark.hollow for mark in chart.marks] == [True, False, True]
    assert [text for _, text in chart.y_ticks] == ["0.64", "0.66", "0.68", "0.70", "0.72"]
