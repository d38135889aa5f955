import json

import catboost
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from tests.support.fitted import (
    JOBS,
    NUMBERS,
    assert_predicts_as,
    assert_scores,
    customers,
    cuts_of,
    hard_rows,
)
from treecompile import ModelError
from treecompile.frontends.boosters import import_booster
from treecompile.frontends.boosters.cityhash import category_hash
from treecompile.frontends.loading import load_model
from treecompile.frontends.sklearn import import_fitted
from treecompile.ir.evaluator import Evaluator

SMALL = {
    "iterations": 10,
    "depth": 4,
    "max_ctr_complexity": 1,
    "thread_count": 1,
    "logging_level": "Silent",
    "allow_writing_files": False,
}
CATEGORIES = ["job", "branch"]


def loans(task):
    """CatBoost takes no missing category."""
    table, y = customers(task)
    return table.astype(dict.fromkeys(CATEGORIES, object)).fillna({"job": "none"}), y


def fit(task, labels=None, **options):
    table, y = loans(task)
    kind = catboost.CatBoostRegressor if task == "amount" else catboost.CatBoostClassifier
    pool = catboost.Pool(table, y if labels is None else np.array(labels)[y], CATEGORIES)
    return kind(**SMALL | options).fit(pool), table, pool


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("two", {}),
        ("two", {"one_hot_max_size": 10, "nan_mode": "Max"}),
        ("two", {"grow_policy": "Depthwise"}),
        ("two", {"simple_ctr": ["Counter:Prior=0.5"], "iterations": 20}),
        ("many", {}),
        ("many", {"grow_policy": "Lossguide", "one_hot_max_size": 4}),
        ("amount", {"simple_ctr": ["Borders:TargetBorderCount=3", "Buckets", "Counter"]}),
        ("amount", {"loss_function": "Poisson", "learning_rate": 0.1, "iterations": 30}),
    ],
)
def test_every_row_gets_the_same_sum(task, options, tmp_path):
    fitted, table, pool = fit(task, **options)
    fitted.set_scale_and_bias(0.9, [0.1, 0.3, -0.2] if task == "many" else 0.1)
    borders = {table.columns[at]: own for at, own in fitted.get_borders().items()}
    rows = pd.concat([hard_rows(table, borders), table.assign(job="g", branch=11)])
    fitted.save_model(str(tmp_path / "model.json"), format="json", pool=pool)
    fitted.save_model(str(tmp_path / "bare.json"), format="json")
    names = {"categories": {"job": [*JOBS, "none"], "branch": [7, 10, 20, 35]}}
    for model in (
        load_model(tmp_path / "model.json")[0],
        load_model(tmp_path / "bare.json", names=names)[0],
        import_booster(fitted, names),
        import_fitted(fitted, table),
    ):
        assert_predicts_as(model, fitted, rows)
        assert (model.column["job"].kind, model.column["branch"].kind) == ("text", "number")
    with pytest.raises(ModelError, match="only in a file saved with pool="):
        load_model(tmp_path / "bare.json")
    with pytest.raises(ModelError, match="not among those given"):
        import_booster(fitted, {"categories": {"job": ["clerk"], "branch": [1]}})


@pytest.mark.parametrize(
    "loss",
    [
        *("MAE", "MAPE", "Quantile", "Expectile:alpha=0.3", "Huber:delta=1", "Lq:q=3", "LogCosh"),
        *("Tweedie:variance_power=1.5", "CrossEntropy", "YetiRank", "YetiRankPairwise"),
        *("PairLogit", "PairLogitPairwise", "QueryRMSE", "QuerySoftMax", "LambdaMart"),
        "StochasticRank:metric=DCG",
    ],
)
def test_other_losses(loss):
    table, y = customers("amount")
    pool = catboost.Pool(table[NUMBERS], y / y.max(), group_id=np.arange(400) // 8)
    fitted = catboost.CatBoost(SMALL | {"loss_function": loss, "iterations": 3}).fit(pool)
    kind = {"Tweedie": "Exponent", "CrossEntropy": "Probability"}.get(loss.partition(":")[0])
    assert_scores(import_booster(fitted), table, fitted.predict(pool, kind or "RawFormulaVal"))


def test_labels_a_cutoff_and_early_stopping():
    fitted, table, _ = fit("two", ["good", "bad"], class_names=["good", "bad"])
    fitted.set_probability_threshold(0.3)
    model = import_fitted(fitted, table)
    scored = assert_scores(model, table, fitted.predict_proba(table)[:, ::-1])
    assert scored.predictions == fitted.predict(table).tolist() and model.positive == "bad"

    table, y = customers("many")
    x = table[NUMBERS]
    options = {"iterations": 50, "learning_rate": 1.0, "classes_count": 5}
    fitted = catboost.CatBoostClassifier(**SMALL | options, loss_function="MultiClass")
    fitted.fit(x[:300], 2 * y[:300], eval_set=(x[300:], 2 * y[300:]), early_stopping_rounds=2)
    model = import_fitted(fitted, x)
    assert len(model.members) == fitted.best_iteration_ + 1 < 50 and model.classes == (0, 2, 4)
    assert_scores(model, table, fitted.predict_proba(x)[:, ::2])


def test_rows_may_be_lists():
    table, y = loans("two")
    rows = table.to_numpy().tolist()
    fitted = catboost.CatBoostClassifier(**SMALL, cat_features=[1, 3]).fit(rows, y)
    model = import_fitted(fitted, rows, feature_names=table.columns)
    assert_scores(model, table, fitted.predict_proba(rows))


def test_inside_a_pipeline():
    table, y = customers("two")
    table["job"] = table["job"].astype(object)
    columns = make_column_transformer(
        (SimpleImputer(strategy="constant", fill_value=""), ["job"]),
        ("passthrough", ["owner"]),
        (MinMaxScaler(), NUMBERS),
    )
    pipeline = make_pipeline(columns, catboost.CatBoostClassifier(**SMALL, cat_features=[0, 1]))
    table = table.fillna({"job": ""})
    model = import_fitted(pipeline.fit(table, y), table)
    assert_predicts_as(model, pipeline, hard_rows(table, cuts_of(model), gaps=False))


def test_names_of_every_length_hash_as_in_catboost(tmp_path):
    draw = np.random.default_rng(0)
    names = ["".join(draw.choice(list("abcdefgé"), length)) for length in range(200)]
    pool = catboost.Pool(pd.DataFrame({"name": names}), np.arange(200) % 2, ["name"])
    fitted = catboost.CatBoostClassifier(**SMALL).fit(pool)
    fitted.save_model(str(tmp_path / "model.json"), format="json", pool=pool)
    saved = json.loads((tmp_path / "model.json").read_bytes())["features_info"]["cat_features_hash"]
    assert {each["value"]: each["hash"] for each in saved} == {n: category_hash(n) for n in names}


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("two", {"max_ctr_complexity": 3, "iterations": 200}, "max_ctr_complexity=1"),
        ("many", {"loss_function": "MultiClassOneVsAll"}, "MultiClassOneVsAll"),
        ("amount", {"loss_function": "RMSEWithUncertainty"}, "RMSEWithUncertainty"),
        ("two", {"simple_ctr": ["BinarizedTargetMeanValue"]}, "BinarizedTargetMeanValue"),
    ],
)
def test_what_cannot_be_reproduced_is_refused_by_name(task, options, message):
    fitted, table, _ = fit(task, **options)
    with pytest.raises(ModelError, match=message):
        import_fitted(fitted, table)


def test_a_pool_may_have_no_categories(tmp_path):
    table, y = customers("two")
    pool = catboost.Pool(table[NUMBERS], y)
    fitted = catboost.CatBoostClassifier(**SMALL).fit(pool)
    fitted.save_model(str(tmp_path / "model.json"), format="json", pool=pool)
    assert_predicts_as(load_model(tmp_path / "model.json")[0], fitted, table[NUMBERS])


def test_a_column_is_text_though_only_its_numerals_are_tested(tmp_path):
    table = pd.DataFrame({"doors": ["2", "3", "4", "5more"] * 50}, dtype=object)
    pool = catboost.Pool(table, table["doors"] == "2", ["doors"])
    options = {"iterations": 1, "depth": 1, "simple_ctr": ["Borders:Prior=0"]}
    fitted = catboost.CatBoostClassifier(**SMALL | options).fit(pool)
    fitted.save_model(str(tmp_path / "model.json"), format="json", pool=pool)
    assert_predicts_as(load_model(tmp_path / "model.json")[0], fitted, table)


@pytest.mark.parametrize(("total", "label"), [(0.0, 0), (1e-17, 1)])
def test_any_sum_above_zero_gives_the_second_class(total, label):
    fitted = catboost.CatBoostClassifier(1, thread_count=1, verbose=0, allow_writing_files=False)
    fitted.fit([[0.0], [1.0]], [0, 1]).set_scale_and_bias(0, [total])
    answer = Evaluator(import_booster(fitted))({"f0": 0.0})
    assert answer.prediction == fitted.predict([[0.0]])[0] == label
