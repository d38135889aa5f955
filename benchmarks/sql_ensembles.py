"""A random forest's SQL on DuckDB, beside orbital's for the same fitted pipeline.

    python benchmarks/sql_ensembles.py TABLE.csv ... [--rows N] [--trees N] [--leaves N]

Each table has two classes, in its last column. Its rows without gaps are repeated up to --rows,
since orbital takes no missing values. Times include planning, and are of the label and its chance.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import orbital
import polars as pl
from measuring import best_times
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder

import treecompile


def read(path):
    table = pl.read_csv(path, infer_schema_length=None).drop_nulls()
    *columns, target = table.columns
    # orbital needs plain names.
    inputs = table.select(pl.col(name).alias(f"x{at}") for at, name in enumerate(columns))
    inputs = inputs.with_columns(pl.selectors.numeric().cast(pl.Float64))
    return inputs, (table[target] == table[target].max()).cast(pl.Int64).to_numpy()


def fitted(inputs, labels, trees, leaves):
    texts = inputs.select(pl.col(pl.String)).columns
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    coding = ColumnTransformer([("texts", encoder, texts)], remainder="passthrough")
    forest = RandomForestClassifier(trees, max_leaf_nodes=leaves, random_state=0)
    return Pipeline([("coding", coding), ("forest", forest)]).fit(inputs.to_pandas(), labels)


def queries(pipeline, inputs):
    """Each gives the label, and its `chance`."""
    types = {
        name: orbital.types.StringColumnType()
        if kind == pl.String
        else orbital.types.DoubleColumnType()
        for name, kind in inputs.schema.items()
    }
    theirs = orbital.export_sql("t", orbital.parse_pipeline(pipeline, types), dialect="duckdb")
    ours = treecompile.from_sklearn(pipeline).to_sql(
        "duckdb", table="t", select=["prediction", "probability"]
    )
    return {
        "treecompile": f"SELECT prediction AS label, probability AS chance FROM ({ours})",
        "orbital": f'SELECT output_label, "output_probability.1" AS chance FROM ({theirs})',
    }


def chances(database, query):
    return database.execute(query).fetchnumpy()["chance"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--leaves", type=int, default=31)
    parser.add_argument("--cpu", action="store_true", help="time by CPU, on one thread")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter
    print(
        "| Table | Rows | treecompile | orbital | Times faster | Wrong chances: ours, orbital's |"
    )
    print("|---|---|---|---|---|---|")
    for path in options.tables:
        inputs, labels = read(path)
        pipeline = fitted(inputs, labels, options.trees, options.leaves)
        picked = np.random.default_rng(0).integers(inputs.height, size=options.rows)
        right = pipeline.predict_proba(inputs.to_pandas())[picked, 1]
        database = duckdb.connect(config={"threads": 1} if options.cpu else {})
        database.register("incoming", inputs[picked])
        database.execute("CREATE TABLE t AS FROM incoming")
        works = [partial(chances, database, each) for each in queries(pipeline, inputs).values()]
        wrong = [int((abs(work() - right) > 1e-5).sum()) for work in works]
        ours, theirs = best_times(works, 5, clock)
        print(
            f"| {path.stem} | {options.rows:,} | {ours:.2f} s | {theirs:.2f} s "
            f"| {theirs / ours:.2f} | {wrong[0]:,}, {wrong[1]:,} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
