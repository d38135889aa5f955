import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.sparse import csr_matrix
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.support.fitted import (
    NUMBERS,
    assert_predicts_as,
    assert_same_leaves,
    assert_scores,
    customers,
    cuts_of,
    fitted_on_customers,
    hard_rows,
)
from treecompile import ModelError
from treecompile.frontends.boosters import import_booster
from treecompile.frontends.loading import load_model
from treecompile.frontends.ruletext import parse_rules
from treecompile.frontends.sklearn import import_fitted
from treecompile.scoring.scorer import Scored
from treecompile.targets.registry import RULES

pytestmark = pytest.mark.filterwarnings("ignore:.*dart.*deprecated")
SMALL = {"n_estimators": 6, "max_depth": 4, "n_jobs": 1, "enable_categorical": True}
ROUNDING = 2e-6
fit = partial(fitted_on_customers, xgboost.XGBClassifier, xgboost.XGBRegressor, **SMALL)


def thresholds(booster):
    found = {}
    learner = json.loads(booster.save_raw("json"))["learner"]
    trees = learner["gradient_booster"].get("gbtree", learner["gradient_booster"])["model"]["trees"]
    for tree in trees:
        parts = (tree[part] for part in ("left_children", "split_indices", "split_conditions"))
        for left, feature, threshold in zip(*parts, strict=True):
            if left >= 0:
                found.setdefault(learner["feature_names"][feature], []).append(threshold)
    return found


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("two", {}),
        ("two", {"max_cat_to_onehot": 10, "base_score": 0.2}),
        ("two", {"booster": "dart", "rate_drop": 0.5}),
        ("many", {}),
        ("many", {"objective": "multi:softmax", "num_parallel_tree": 2, "subsample": 0.7}),
        ("amount", {}),
        ("amount", {"objective": "count:poisson", "grow_policy": "lossguide"}),
    ],
)
def test_every_row_reaches_the_same_leaves(task, options, tmp_path):
    fitted, table = fit(task, **options)
    booster = fitted.get_booster()
    rows = hard_rows(table, thresholds(booster))
    fitted.save_model(tmp_path / "model.json")
    fitted.save_model(tmp_path / "model.ubj")
    model, notes = load_model(tmp_path / "model.json")
    assert_predicts_as(model, fitted, rows, ROUNDING)
    matrix = xgboost.DMatrix(rows, enable_categorical=True)
    assert_same_leaves(model, rows, booster.predict(matrix, pred_leaf=True))
    assert (model, notes) == load_model(tmp_path / "model.ubj")
    assert (
        model == import_booster(booster) == import_booster(fitted) == import_fitted(fitted, table)
    )
    assert model.positive == (1 if task == "two" else None)
    assert model.column["job"].exact


@pytest.mark.parametrize(
    "options",
    [
        *({"objective": f"reg:{name}"} for name in ("squaredlogerror", "pseudohubererror")),
        *({"objective": f"reg:{name}"} for name in ("absoluteerror", "gamma", "tweedie")),
        {"objective": "reg:quantileerror", "quantile_alpha": 0.8},
        {"objective": "survival:cox"},
        {"tree_method": "exact", "gamma": 20.0, "enable_categorical": False},
    ],
    ids=str,
)
def test_other_amounts(options):
    fitted, table = fit("amount", lambda table: table[NUMBERS], **options)
    assert_predicts_as(import_fitted(fitted), fitted, table, ROUNDING)


@pytest.mark.parametrize(
    "objective", ["reg:logistic", "rank:pairwise", "rank:ndcg", "rank:map", "survival:aft"]
)
def test_native_objectives(objective):
    table, y = customers("two")
    bounds = {"label_lower_bound": y + 1, "label_upper_bound": y + 2}
    matrix = xgboost.DMatrix(table[NUMBERS], y, group=[200, 200], **bounds)
    booster = xgboost.train({"objective": objective, "nthread": 1}, matrix, 4)
    assert_scores(import_booster(booster), table, booster.predict(matrix), ROUNDING)


def test_leaves_may_be_vectors_and_classes_need_not_be_sorted():
    for options in ({}, {"multi_strategy": "multi_output_tree"}):
        fitted, table = fit("many", lambda table: table[NUMBERS], **options)
        model = import_booster(fitted, {"classes": ["mid", "top", "low"], "target": "tier"})
        assert (model.target, model.classes) == ("tier", ("low", "mid", "top"))
        assert_scores(model, table, fitted.predict_proba(table)[:, [2, 0, 1]], ROUNDING)
    fitted, table = fit("two")
    model = import_booster(fitted, {"classes": ["good", "bad"]})
    scored = assert_scores(model, table, fitted.predict_proba(table)[:, ::-1], ROUNDING)
    assert scored.predictions == [["good", "bad"][label] for label in fitted.predict(table)]
    assert model.positive == "bad"


def test_two_classes_may_each_have_a_sum():
    fitted, table = fit("two", objective="multi:softprob", num_class=2)
    assert_scores(import_fitted(fitted), table, fitted.predict_proba(table), ROUNDING)


def test_an_even_chance_goes_to_the_first_class():
    x = np.array([[0.0], [0.0], [1.0], [1.0]])
    fitted = xgboost.XGBClassifier(n_estimators=2, n_jobs=1).fit(x, [0, 1, 0, 1])
    model = import_fitted(fitted)
    text = RULES.write(model)
    assert "ABOVE 0 POINTS class is 1\nOTHERWISE class is 0\n" in text
    read_back, _ = parse_rules(text)
    assert read_back.sum == model.sum
    for each in (model, read_back):
        scored = Scored.of_frame(each, [{"x0": 0}])
        assert scored.sums.tolist() == [[0.0]] and scored.predictions == [0]
    assert fitted.predict(x[:1]).tolist() == [0]


def test_early_stopping_is_honoured_as_by_whatever_saved_the_model(tmp_path):
    held_out = customers("many", rows=60, seed=1)
    fitting = {"eval_set": [held_out], "verbose": False}
    options = {"n_estimators": 40, "early_stopping_rounds": 2, "learning_rate": 1.0}
    fitted, table = fit("many", fitting=fitting, **options)
    booster, best = fitted.get_booster(), 3 * (fitted.best_iteration + 1)
    booster.save_model(tmp_path / "booster.json")
    fitted.save_model(tmp_path / "wrapper.json")
    model, [note] = load_model(tmp_path / "wrapper.json")
    assert len(model.members) == best and f"The first {best} of {best + 6}" in note
    assert_predicts_as(model, fitted, table, ROUNDING)
    assert model == import_fitted(fitted)
    model, [note] = load_model(tmp_path / "booster.json")
    assert f"booster[:{best // 3}]" in note and model == import_booster(booster)
    assert_scores(model, table, booster.inplace_predict(table), ROUNDING)


def test_a_number_may_stand_for_missing(tmp_path):
    fitted, table = fit("two", lambda table: table[NUMBERS].fillna(0.1), missing=0.1)
    rows = hard_rows(table, dict.fromkeys(NUMBERS, (0.1,)))
    assert_predicts_as(import_fitted(fitted), fitted, rows, ROUNDING)
    fitted.save_model(tmp_path / "model.json")
    model, _ = load_model(tmp_path / "model.json", names={"missing": 0.1})
    assert model == import_booster(fitted) == import_booster(fitted.get_booster(), {"missing": 0.1})


def test_zeros_that_a_sparse_table_leaves_out_are_missing():
    table, y = customers("two")
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["job", "branch"]),
        (StandardScaler(with_mean=False), ["debt"]),
        ("passthrough", ["income", "change"]),
        sparse_threshold=1.0,
    )
    pipeline = make_pipeline(columns, xgboost.XGBClassifier(**SMALL)).fit(table, y)
    model = import_fitted(pipeline)
    assert_predicts_as(model, pipeline, hard_rows(table, cuts_of(model)), ROUNDING)
    sparse = csr_matrix(table[NUMBERS].to_numpy())
    fitted = xgboost.XGBClassifier(**SMALL).fit(sparse, y)
    model = import_fitted(fitted, sparse, feature_names=NUMBERS)
    assert_scores(model, table, fitted.predict_proba(sparse), ROUNDING)


def test_categories_may_be_their_own_codes():
    table, y = customers("two")
    x = np.c_[table["job"].cat.codes.replace(-1, np.nan), table["debt"]]
    fitted = xgboost.XGBClassifier(**SMALL, feature_types=["c", "q"]).fit(x, y)
    rows = hard_rows(pd.DataFrame(x, columns=["f0", "f1"]), {"f0": range(-2, 40)})
    assert_scores(import_booster(fitted), rows, fitted.predict_proba(rows.to_numpy()), ROUNDING)
    fitted.get_booster().feature_names = ["f0", "f1"]  # as if from a frame, whose names are lost
    with pytest.raises(ModelError, match='categories of "f0"'):
        import_fitted(fitted)
    assert_scores(import_fitted(fitted, rows), rows, fitted.predict_proba(rows), ROUNDING)
    names = {"columns": ["job", "debt"], "categories": {"job": table["job"].cat.categories}}
    assert_scores(import_booster(fitted, names), table, fitted.predict_proba(x), ROUNDING)


def test_an_unseen_category_counts_as_missing():
    fitted, table = fit("two")
    gaps = table.assign(job=table["job"].where(table.index < 0))
    assert_scores(
        import_fitted(fitted), table.assign(job="g"), fitted.predict_proba(gaps), ROUNDING
    )


def test_names_outside_ascii_come_from_the_data():
    def accented(table):
        return table.assign(job=table["job"].cat.rename_categories({"fixed": "fixé"}))

    fitted, table = fit("two", accented)
    assert_predicts_as(import_fitted(fitted, table), fitted, table, ROUNDING)


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("two", {"objective": "binary:hinge"}, "binary:hinge"),
        ("two", {"objective": "binary:logitraw"}, "binary:logitraw"),
        ("two", {"booster": "gblinear", "max_depth": None}, "gblinear"),
        ("amount", {"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.9]}, "targets"),
    ],
)
def test_what_cannot_be_reproduced_is_refused_by_name(task, options, message):
    with pytest.raises(ModelError, match=message):
        import_booster(fit(task, lambda table: table[NUMBERS], **options)[0])


def test_an_object_that_answers_otherwise_than_its_trees_is_refused():
    class Shifted(xgboost.XGBRegressor):
        def predict(self, x):
            return super().predict(np.nextafter(np.asarray(x, dtype=float), np.inf))

    table, y = customers("amount")
    fitted = Shifted(**SMALL).fit(table[NUMBERS], y)
    for importer in (import_booster, import_fitted):
        with pytest.raises(ModelError, match="XGBoost answers the row"):
            importer(fitted)


@pytest.mark.parametrize("chance", [1e-7, 0.9999, 0.999999, 1 - 1e-7])
def test_a_base_score_near_certainty_is_rounded_and_clamped(chance):
    options = {"n_estimators": 12, "min_child_weight": 0, "max_delta_step": 2, "learning_rate": 1}
    fitted, table = fit("two", base_score=chance, reg_lambda=0, **options)
    assert_predicts_as(import_booster(fitted), fitted, table, ROUNDING)


def test_training_labels_that_are_all_zero():
    table, y = customers("two")
    fitted = xgboost.XGBClassifier(**SMALL).fit(table, 0 * y)
    assert_scores(
        import_booster(fitted.get_booster()), table, fitted.predict_proba(table), ROUNDING
    )
    fitted = xgboost.XGBRegressor(**SMALL, objective="count:poisson").fit(table, 0 * y)
    with pytest.raises(ModelError, match="a base score of 0"):
        import_booster(fitted)


def test_a_regressor_of_a_chance_is_not_silently_made_a_classifier():
    table, y = customers("two")
    fitted = xgboost.XGBRegressor(**SMALL, objective="reg:logistic").fit(table, y)
    with pytest.raises(ModelError, match="predicts a chance"):
        import_fitted(fitted)
    model = import_booster(fitted, {"classes": [0, 1]})
    assert_scores(model, table, fitted.predict(table), ROUNDING)


def test_whole_numbers_that_were_declared_as_indicators():
    x = np.arange(60.0)[:, None] % 6
    fitted = xgboost.XGBRegressor(**SMALL, feature_types=["i"]).fit(x, x[:, 0])
    with pytest.raises(ModelError, match="not the codes of its 2 categories"):
        import_booster(fitted)
    model = import_booster(fitted, {"categories": {"f0": "codes"}})
    assert_scores(model, pd.DataFrame({"f0": x[:, 0]}), fitted.predict(x), ROUNDING)


def test_the_default_target_is_not_a_column():
    fitted, _ = fit("amount", lambda table: table.rename(columns={"income": "amount"}))
    assert import_booster(fitted).target == "predicted_amount"
