"""The parts of speed.py that learn from a table in memory."""

from functools import partial

import polars as pl
import tables
from measuring import best_time, compare, growth
from peers import categorical, lightgbm_100_trees, lightgbm_tree, optbinning_scorecard, pipeline
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.preprocessing import OrdinalEncoder
from tables import ROWS

import treecompile


def _timed(frame, repeats=3, **options):
    """The best time, and the model."""
    models = []
    return best_time(lambda: models.append(treecompile.learn(frame, **options)), repeats), models[0]


def _beside_one_tree(work, table, repeats=5):
    frame = categorical(table)
    learn = partial(treecompile.learn, frame, max_depth=10)
    size = f"{len(learn().ir.leaves)} leaves"
    # Not by turns: LightGBM's threads spin for a while after it returns.
    ours, theirs = (best_time(each, repeats) for each in (learn, partial(lightgbm_tree, frame)))
    compare(f"{work}, depth 10", ours, "one LightGBM tree", theirs, size)


def _read(path):
    """With names that every peer takes, and the target as text."""
    table = pl.read_csv(path, infer_schema_length=None)
    table.columns = [*(f"x{at}" for at in range(table.width - 1)), "y"]
    return categorical(table.cast({"y": pl.String}))


def learn(_):
    for rows in (1_000, 10_000, 100_000, ROWS):
        _beside_one_tree(f"learn {rows:,} × 20", tables.mixed(rows), 5 if rows > 10_000 else 30)
    _beside_one_tree(f"learn {ROWS:,} × 20, risk", tables.risk(ROWS))
    _beside_one_tree(f"learn {ROWS:,} × 20, amounts", tables.amounts(ROWS))


def shapes(_):
    for name, make in tables.SHAPES.items():
        table = make(ROWS // 2)
        _beside_one_tree(f"learn {table.height:,} × {table.width - 1}, {name}", table)


def algorithms(_):
    frame = categorical(tables.mixed(ROWS))
    theirs = best_time(lambda: pipeline(frame, OrdinalEncoder(), max_depth=10), 1)
    for name, options in {
        "defaults": {},
        "id3, depth 10": {"algorithm": "id3", "max_depth": 10},
        "rules, depth 10": {"algorithm": "rules", "max_depth": 10},
    }.items():
        ours, model = _timed(frame, 2, **options)
        size = f"{len(model.ir.leaves):,} leaves"
        compare(f"learn {ROWS:,} × 20, {name}", ours, "scikit-learn, depth 10", theirs, size)


def rules(inputs):
    frames = {"20,000 × 20": categorical(tables.mixed(20_000, noise=0.02))}
    if inputs.adult:
        frames["adult"] = _read(inputs.adult)
    boosting = HistGradientBoostingClassifier(random_state=0)
    for name, frame in frames.items():
        ours, model = _timed(frame, algorithm="rules")
        theirs = best_time(partial(boosting.fit, frame.drop(columns="y"), frame["y"]))
        compare(
            f"rules, {name}", ours, "gradient boosting", theirs, f"{len(model.ir.leaves)} rules"
        )
    (small, _), (large, model) = (
        _timed(tables.by_region(50 * classes, classes), 1, algorithm="rules")
        for classes in (100, 1_000)
    )
    given = len({leaf.label for leaf in model.ir.leaves})
    growth("rules, 1,000 classes of 50 rows", small, large, f"gives {given:,} classes")


def scorecards(inputs):
    """The tables of --risk are timed together."""
    groups = {f"{ROWS:,} × 20": [categorical(tables.risk(ROWS))]}
    if inputs.risk:
        groups["the risk tables"] = list(map(_read, sorted(inputs.risk.glob("*.csv"))))
    peers = {"optbinning": optbinning_scorecard, "100 LightGBM trees": lightgbm_100_trees}
    for name, frames in groups.items():
        ours = sum(_timed(frame, 2, algorithm="scorecard")[0] for frame in frames)
        for peer, fit in peers.items():
            theirs = sum(best_time(partial(fit, frame), 2) for frame in frames)
            compare(f"scorecard, {name}", ours, peer, theirs)
    frame = categorical(tables.amounts(ROWS))
    ours, _ = _timed(frame, 2, algorithm="scorecard")
    theirs = best_time(partial(lightgbm_100_trees, frame), 2)
    compare(f"scorecard, {ROWS:,} × 20, amounts", ours, "100 LightGBM trees", theirs)
