"""100-tree ensembles, beside m2cgen and the libraries that learned them. Prints Markdown.

    python benchmarks/ensembles.py FOLDER [--part rows|batch|build|forest] [--table NAME]

FOLDER holds adult.csv, spambase.csv and any other table of two classes that --table names.
Scoring is in CPU time, and a peer's includes making its vector from the raw row. `build` is a
whole process, by the clock.
"""

import argparse
import math
import sys
import tempfile
import time
from pathlib import Path

import m2cgen
import numpy as np
from ensemble_models import cases, cpu_time, heading, report
from measuring import TREECOMPILE, best_times, run, script
from sklearn.ensemble import RandomForestClassifier

import treecompile

PARTS = ("rows", "batch", "build", "forest")


def function_in(source, name):
    namespace = {}
    exec(source, namespace)
    return namespace[name]


def one_row_at_a_time(case):
    rows = case.rows(2_000)
    texts, numbers, width = case.one_hot_places

    def one_hot(row):
        vector = [0.0] * (width - len(numbers))
        for name, places in texts.items():
            if (place := places.get(row[name])) is not None:
                vector[place] = 1.0
        return vector + [math.nan if row[name] is None else row[name] for name in numbers]

    columns = [(name, case.codes.get(name)) for name in case.inputs]

    def coded(row):
        vector = [codes.get(row[name]) if codes else row[name] for name, codes in columns]
        return np.array([vector], dtype=float)

    def compare(model, peer, chance):
        ours = function_in(model.to_python(), "predict_proba")
        assert np.allclose([ours(r)[1] for r in rows[:200]], list(map(chance, rows[:200])), 0, 1e-5)
        works = [lambda f=f: list(map(f, rows)) for f in (ours, chance)]
        own, theirs = (each / len(rows) for each in best_times(works, 15, time.process_time))
        report("Generated Python, one row", case, own, peer, theirs)

    exported = function_in(m2cgen.export_to_python(case.one_hot[0]), "score")
    compare(case.one_hot[1], "m2cgen", lambda row: exported(one_hot(row))[1])
    booster, model = case.lightgbm
    compare(model, "LightGBM", lambda row: booster.predict(coded(row), num_threads=1)[0])
    other, model = case.xgboost
    other.set_param("nthread", 1)
    compare(
        model, "XGBoost", lambda row: other.inplace_predict(coded(row), validate_features=False)[0]
    )


def in_a_batch(case, rows):
    booster, model = case.lightgbm
    frame = case.sample(rows).astype(case.categorical.dtypes)
    ours = cpu_time(lambda: model.predict(frame), 1)
    theirs = cpu_time(lambda: booster.predict(frame) > 0.5, 1)
    report(f"`model.predict`, {rows:,} rows", case, ours / rows, "LightGBM", theirs / rows)


def build(work, case, path):
    output = path.with_name("built")
    seconds, memory, printed = run([*TREECOMPILE, "build", path, "-o", output], repeats=1)
    assert "Verified" in printed
    load = f"exec(open({str(output / 'predictor.py')!r}, encoding='utf-8').read(), {{}})"
    figures = f"{seconds:.1f} s | {memory:,.0f} MB | {run(script(load), repeats=1)[0]:.2f} s"
    print(f"| {work} | {case.name} | {figures} |", flush=True)


def build_boosted(case, trees):
    with tempfile.TemporaryDirectory() as folder:
        case.boosted(trees).booster_.save_model(path := Path(folder, "model.txt"))
        build(f"{trees:,} trees of 31 leaves", case, path)


def build_forest(case):
    model = treecompile.from_sklearn(case.one_hot_pipeline(RandomForestClassifier(random_state=0)))
    leaves = sum(len(member.leaves) for member in model.ir.members)
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.json"))
        build(f"A default forest, {leaves:,} leaves", case, path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--part", choices=PARTS, action="append")
    parser.add_argument("--table", action="append")
    parser.add_argument("--batch-rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    parts, tables = arguments.part or PARTS, list(cases(arguments.folder, arguments.table))
    sys.setrecursionlimit(20_000)  # for m2cgen
    if {"rows", "batch"} & set(parts):
        heading()
    for case in tables if "rows" in parts else ():
        one_row_at_a_time(case)
    for case in tables if "batch" in parts else ():
        in_a_batch(case, arguments.batch_rows)
    if {"build", "forest"} & set(parts):
        print("\n| `build`, verified | Table | Time | Peak memory | Importing its module |")
        print("|---|---|--:|--:|--:|")
    if "build" in parts:
        for case in tables:
            build_boosted(case, 100)
        build_boosted(tables[0], 1_000)
    if "forest" in parts:
        build_forest(tables[0])


if __name__ == "__main__":
    main()
