"""The tables and fitted models that the ensemble and language benchmarks share."""

import time
from functools import cached_property
from pathlib import Path

import lightgbm
import pandas as pd
import xgboost
from measuring import best_time
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from tables import mixed

import treecompile

TREES, LEAVES = 100, 31


class Case:
    """A table with two classes, the last column, and 100-tree models of it."""

    def __init__(self, name, frame):
        # The libraries refuse brackets in a name.
        frame = frame.rename(columns=lambda name: name.replace("[", "square"))
        self.name, self.inputs = name, frame.iloc[:, :-1]
        self.labels = (frame.iloc[:, -1] == frame.iloc[0, -1]).astype(int)
        self.codes = {
            name: {value: code for code, value in enumerate(sorted(column.dropna().unique()))}
            for name, column in self.inputs.select_dtypes(exclude="number").items()
        }
        self.categorical = self.inputs.astype(dict.fromkeys(self.codes, "category"))

    def sample(self, count):
        return self.inputs.sample(count, replace=True, random_state=0).reset_index(drop=True)

    def rows(self, count):
        """Raw rows, as a service would be given them."""
        sample = self.sample(count).astype(object)
        return sample.where(sample.notna(), None).to_dict("records")

    def boosted(self, trees=TREES):
        fitted = lightgbm.LGBMClassifier(
            n_estimators=trees, num_leaves=LEAVES, verbose=-1, n_jobs=1
        )
        return fitted.fit(self.categorical, self.labels)

    @cached_property
    def lightgbm(self):
        fitted = self.boosted()
        return fitted.booster_, treecompile.from_sklearn(fitted)

    @cached_property
    def xgboost(self):
        fitted = xgboost.XGBClassifier(n_estimators=TREES, enable_categorical=True, n_jobs=1)
        fitted.fit(self.categorical, self.labels)
        return fitted.get_booster(), treecompile.from_sklearn(fitted)

    def one_hot_pipeline(self, estimator):
        known = [list(codes) for codes in self.codes.values()]
        encoder = OneHotEncoder(categories=known, handle_unknown="ignore", sparse_output=False)
        encode = make_column_transformer((encoder, list(self.codes)), remainder="passthrough")
        return make_pipeline(encode, estimator).fit(self.inputs, self.labels)

    @cached_property
    def one_hot(self):
        """For m2cgen, which has no categories."""
        estimator = lightgbm.LGBMClassifier(
            n_estimators=TREES, num_leaves=LEAVES, verbose=-1, n_jobs=1
        )
        pipeline = self.one_hot_pipeline(estimator)
        return pipeline[-1], treecompile.from_sklearn(pipeline)

    @cached_property
    def one_hot_places(self):
        """Each text column's values → their places in the vector; and each number column's."""
        texts, place = {}, 0
        for name, codes in self.codes.items():
            texts[name] = {value: place + code for value, code in codes.items()}
            place += len(codes)
        numbers = [name for name in self.inputs if name not in self.codes]
        return texts, {name: at for at, name in enumerate(numbers, place)}, place + len(numbers)


def cases(folder, names):
    for name in names or ("adult", "spambase", "mixed"):
        if name == "mixed":
            yield Case(name, mixed(30_000).to_pandas())
        else:
            yield Case(name, pd.read_csv(Path(folder, f"{name}.csv")))


def cpu_time(work, repeats=3):
    return best_time(work, repeats, time.process_time)


def heading():
    print("| Work | Table | treecompile | Peer | Its time | Ratio |\n|---|---|--:|---|--:|--:|")


def report(work, case, ours, peer, theirs):
    """Times are in seconds a row."""
    times = f"{ours * 1e6:.2f} µs | {peer} | {theirs * 1e6:.2f} µs"
    print(f"| {work} | {case.name} | {times} | {theirs / ours:.1f}× |", flush=True)
