import itertools
import math
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import black
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treecompile
from tests.support import cells
from tests.support.models import (
    EXAMPLES,
    all_rows,
    bushy_tree,
    every_model,
    forest,
    from_rules,
    module_of,
)
from tests.support.programs import FORMS, assert_verified, frozen_models, written_as
from tests.support.servers import require
from treecompile.ir import Branch, Column, Kind, Leaf, Member, Model, Range, Split, Sum, Tree
from treecompile.ir.evaluator import Evaluator
from treecompile.passes import simplify
from treecompile.targets import python
from treecompile.targets.registry import PYTHON

EVERY_KIND = from_rules("""
    IF age > 38.5 AND age <= 39 THEN y is "39"
    IF flag is true THEN y is "flag"
    IF day is 2021-03-14 THEN y is "day"
    IF doors is "2" THEN y is "two"
    IF age is missing AND flag is missing AND day is missing AND doors is missing THEN y is "gaps"
    OTHERWISE y is "other"
""")
PLAIN = {"age": 1, "flag": False, "day": date(2000, 1, 1), "doors": "4"}


@given(every_model())
def test_the_module_agrees_with_the_evaluator(model):
    module, evaluate = module_of(model), Evaluator(model)
    for row in all_rows(model):
        answer = evaluate(row)
        assert repr(module["predict"](row)) == repr(answer.prediction)
        if answer.shares:
            shares = dict(zip(model.classes, answer.shares, strict=True))
            assert module["predict_proba"](row) == pytest.approx(shares, abs=1e-12)


def test_leaf_masks_find_each_leaf_whichever_the_tree_before_reached():
    def staircase(name, scale):
        nodes = []
        for step in range(31):
            test = Range.at_most(name, step)
            nodes.append(Split((Branch(test, 2 * step + 1), Branch(~test, 2 * step + 2))))
            nodes.append(Leaf(numbers=(scale * step,)))
        return Member(Tree((*nodes, Leaf(numbers=(scale * 31,)))))

    columns = (Column("a", Kind.NUMBER), Column("b", Kind.NUMBER))
    with written_as("masks"):
        module = module_of(
            Model("y", (), columns, (staircase("a", 100.0), staircase("b", 1.0)), Sum((0.0,)))
        )
    for a, b in itertools.product(range(32), repeat=2):
        assert module["predict"]({"a": a, "b": b}) == 100 * a + b


@pytest.mark.parametrize("name", [name for name, c in cells.COLUMNS.items() if c.kind == "number"])
def test_leaf_masks_read_numbers_as_the_table_of_cells_says(name):
    """They take a shorter way with cells that look plain."""
    own = [cell for cell in cells.CELLS if cell.column.name == name]
    readable = [cell for cell in own if isinstance(cell.meaning, float)]
    cuts = {edge for c in readable for edge in (c.meaning, math.nextafter(c.meaning, -math.inf))}
    tests = [Range.at_most(name, cut, missing=at % 2 == 0) for at, cut in enumerate(sorted(cuts))]
    members = tuple(
        Member(
            Tree(
                (
                    Split((Branch(test, 1), Branch(~test, 2))),
                    Leaf(numbers=(2.0**at,)),
                    Leaf(numbers=(0.0,)),
                )
            )
        )
        for at, test in enumerate([*tests, Range.at_most("z", 0.0)])
    )
    model = Model("y", (), (cells.COLUMNS[name], Column("z", Kind.NUMBER)), members, Sum((0.0,)))
    with written_as("masks"):
        predict = module_of(model)["predict"]
    for raw in (
        *(c.raw for c in own if c.meaning != cells.REFUSED),
        math.inf,
        -math.inf,
        np.float32(0.1),
    ):
        row = {name: raw, "z": 1.0}
        assert predict(row) == Evaluator(model)(row).prediction, raw
    for cell in (cell for cell in own if cell.meaning == cells.REFUSED):
        with pytest.raises(ValueError, match=name):
            predict({name: cell.raw, "z": 1.0})


def test_a_column_is_read_only_when_the_path_tests_it():
    module = module_of(treecompile.learn(EXAMPLES / "tennis.csv").ir)
    assert module["predict"]({"outlook": "Overcast"}) == "Yes"
    with pytest.raises(KeyError, match="wind"):
        module["predict"]({"outlook": "Rain"})


def test_a_model_with_no_counts_invents_no_shares():
    with pytest.raises(ValueError, match="no counts"):
        module_of(EVERY_KIND)["predict_proba"](PLAIN)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    usual = [EVERY_KIND, from_rules("OTHERWISE y is 1"), *frozen_models()]
    usual += [forest(8, 31), forest(6, 40, sums=3), forest(2, 300)]
    for index, model in enumerate(usual):
        (folder / f"usual_{index}.py").write_text(PYTHON.write(model), encoding="utf-8")
    names = (folder / f"random_{index}.py" for index in itertools.count())

    @given(every_model(), st.sampled_from(FORMS))
    @settings(max_examples=30)
    def collect(model, form):
        with written_as(form):
            next(names).write_text(PYTHON.write(simplify(model)), encoding="utf-8")

    collect()
    return folder


@pytest.mark.parametrize(
    "tool",
    [
        "black --check .",
        "ruff check --isolated --target-version py39 --exclude random_* .",
        "mypy --strict .",
    ],
)
def test_modules_pass_the_usual_checkers(written, tool):
    done = subprocess.run(
        [sys.executable, "-m", *tool.split()], cwd=written, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def python_3_9():
    candidates = [shutil.which("python3.9"), *Path.home().glob(".pyenv/versions/3.9*/bin/python")]
    for candidate in filter(None, candidates):
        if subprocess.run([candidate, "-V"], capture_output=True).stdout.startswith(b"Python 3.9"):
            return str(candidate)
    return require(False, "Python 3.9")


@pytest.mark.parametrize(
    "model", [cells.model_for(), *frozen_models(), forest(8, 31), forest(2, 300)]
)
def test_a_module_needs_only_python_3_9_and_its_standard_library(model, monkeypatch):
    program = PYTHON.runs_as._replace(command=(python_3_9(), *PYTHON.runs_as.command[1:]))
    monkeypatch.setattr(
        "treecompile.verify.verification.TARGETS", [PYTHON._replace(runs_as=program)]
    )
    assert_verified(model, PYTHON)


def test_black_is_skipped_for_a_long_module(monkeypatch):
    monkeypatch.setattr(black, "format_str", None)
    source = PYTHON.write(bushy_tree(1_500))
    assert source.count("\n") > python.BLACK_MAX_LINES
    compile(source, "module", "exec")


@pytest.mark.parametrize("leaves", [32, 64])
def test_a_trees_leaf_is_found_whatever_the_leaf_of_the_tree_before(leaves):
    module = module_of(forest(8, leaves))
    for before, leaf in itertools.product(range(leaves), repeat=2):
        product = (1 << before | 1 << leaves + leaf) * module["_SPREAD"]
        assert module["_LEAF_OF_TOP_BYTE"][(product >> 2 * leaves - 8) % 256] == leaf
