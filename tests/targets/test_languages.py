"""Every output that is a program, run by its own tools, through the registry."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import cells
from tests.support.models import (
    AWKWARD_NAMES,
    AWKWARD_TEXT,
    EXAMPLES,
    ROOT,
    all_rows,
    bushy_tree,
    deep_tree,
    ensembles,
    every_model,
    forest,
    forest_rows,
    from_rules,
)
from tests.support.programs import FORMS, assert_verified, frozen_models, require_tools, written_as
from tests.support.servers import require
from tests.support.shown_models import fork
from treecompile import LimitError
from treecompile.common.options import OutputOptions
from treecompile.ir import (
    Column,
    Kind,
    Leaf,
    Member,
    Model,
    OneOf,
    Range,
    Rule,
    RuleList,
    Sum,
    Tree,
)
from treecompile.lowering.lowered import Lowered
from treecompile.passes import simplify
from treecompile.targets.registry import LANGUAGES, PYTHON, target_named
from treecompile.verify.programs import ProgramOutput

# A compiler takes about a second for each model, so most of them are left to CI.
THOROUGH = bool(os.environ.get("TREECOMPILE_ALL_ENGINES"))
C, JAVA, JAVASCRIPT = map(target_named, ("c", "java", "javascript"))
programs = pytest.mark.parametrize("target", [PYTHON, *LANGUAGES], ids=lambda target: target.name)


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[:3000] + done.stderr[:3000]
    return done.stdout


@programs
@given(model=every_model())
@settings(max_examples=40 if THOROUGH else 3)
def test_a_random_model_gives_the_evaluators_answers(target, model):
    assert_verified(model, target, all_rows(model))


@programs
@given(model=ensembles(), form=st.sampled_from(FORMS[1:]))
@settings(max_examples=20 if THOROUGH else 2)
def test_so_does_a_random_ensemble_as_tables(target, model, form):
    with written_as(form):
        assert_verified(model, target, all_rows(model))


@programs
def test_so_does_each_kind_of_learned_model(target):
    for model in frozen_models()[:: 1 if THOROUGH else 3]:
        assert_verified(model, target)


@programs
@pytest.mark.parametrize("shape", [(8, 32, 1), (5, 64, 1), (6, 70, 3), (2, 300, 1)], ids=str)
def test_so_does_a_large_ensemble(target, shape):
    assert_verified(forest(*shape), target, forest_rows(200))


def labels_for(target, some_cells, folder):
    require_tools(target)
    model = cells.model_for(cells=some_cells)
    output = ProgramOutput(
        Lowered(model), target.runs_as, folder / target.file, target.write(model)
    )
    rows = [cell.row for cell in some_cells]
    columns = {name: [row[name] for row in rows] for name in model.column}
    for cell, given_ in zip(some_cells, output.printed(columns, [False] * len(rows)), strict=True):
        if isinstance(given_, dict):
            assert f'"{cell.column.name}"' in given_["error"], cell
        yield cell, cells.REFUSED if isinstance(given_, dict) else given_[0]


@programs
def test_the_table_of_cells(target, tmp_path):
    plain = (str, int, float, bool, date, type(None))
    found = labels_for(target, [cell for cell in cells.CELLS if type(cell.raw) in plain], tmp_path)
    assert [(cell, label) for cell, label in found if label != cell.label] == []


@pytest.mark.parametrize("target", LANGUAGES, ids=lambda target: target.name)
def test_a_misspelt_cell_is_read_as_the_model_reads_it_or_refused(target, tmp_path):
    found = list(labels_for(target, cells.misspelt_cells(20_000 if THOROUGH else 1_500), tmp_path))
    assert [pair for pair in found if pair[1] not in (pair[0].label, cells.REFUSED)] == []
    assert sum(label != cell.label for cell, label in found) < len(found) / 50


HOSTILE = ["??/", "???)", "\\u000a", "\\u0022", "</script>", "<!--", "\x7f1", "é1", "\U000e0001"]


@programs
def test_users_text_stays_text(target):
    texts = tuple(sorted({*AWKWARD_TEXT, *HOSTILE, "long " * 5_000}))
    names = sorted({*AWKWARD_NAMES, *HOSTILE, "__proto__", "int", "linux", "points", "read text"})
    rules = [
        Rule(at + 1, (OneOf(names[at % len(names)], frozenset([text])),), Leaf(text))
        for at, text in enumerate(texts)
    ]
    columns = tuple(Column(name, Kind.TEXT, texts, exact=True) for name in names)
    model = Model("*/ \\u000a", texts, columns, (Member(RuleList(tuple(rules)), Leaf("a")),))
    assert_verified(model, target)
    assert target is not JAVASCRIPT or not re.search("</script|<!--", target.write(model))


def test_a_columns_table_in_c_takes_no_name_of_ours():
    """A column's table is its name in capitals, then _BINS or _CUTS."""
    names, trees = ("first", "idle", "text"), []
    for name in names:
        split = fork(OneOf(name, frozenset({"a"})), 1, 2)
        trees.append(Member(Tree((split, Leaf(numbers=(1.0,)), Leaf(numbers=(2.0,))))))
    columns = tuple(Column(name, Kind.TEXT, ("a", "b")) for name in names)
    model = Model("y", (), columns, tuple(trees), Sum((0.0,)))
    with written_as("masks"):
        assert "MASKS" in C.write(model)
        assert_verified(model, C)


PLANTED = [
    ("c", "<= 206", "< 206"),
    ("c", '(decision){"Gentoo"', '(decision){"Adelie"'),
    ("c", "FOLDED(row->", "EXACT(row->"),
    ("java", "<= 206", "< 206"),
    ("java", 'readText(row, "', 'readExact(row, "'),
    ("java", "return decide(row).label", "return decide(row)"),
    ("javascript", "<= 206", "< 206"),
    ("javascript", "readText(row.", "readExact(row."),
    ("javascript", "rule: 1 }", "rule: 2 }"),
    ("javascript", "shares[index]", "shares[0]"),
]
PENGUINS = """
    IF flipper <= 206 AND island is "Dream" THEN species is "Chinstrap" WITH CHANCE 90% OF "Chinstrap", 10% OF "Adelie"
    IF flipper <= 206 THEN species is "Adelie" WITH CHANCE 100% OF "Adelie"
    OTHERWISE species is "Gentoo" WITH CHANCE 100% OF "Gentoo"
"""  # noqa: E501


@pytest.mark.parametrize(("language", "old", "new"), PLANTED)
def test_a_planted_fault_is_caught(cli, language, old, new):
    target, model = target_named(language), from_rules(PENGUINS)
    require_tools(target)
    Path("r.txt").write_text(PENGUINS)
    Path("out").mkdir()
    assert old in target.write(model)
    Path("out", target.file).write_text(target.write(model).replace(old, new))
    shown = cli("verify", "r.txt", "--dir", "out", status=1).stdout
    assert re.findall(r"(\S+) .*DIFFERS", shown) == [target.file]


@pytest.fixture(scope="module")
def models_to_check():
    """Each with the form to write it in."""
    found = [(model, "tests") for model in (*frozen_models(), cells.model_for())]
    found += [(model, "tests") for model in (forest(8, 31), forest(6, 40, 3), forest(2, 300))]

    @given(every_model(), st.sampled_from(FORMS))
    @settings(max_examples=150 if THOROUGH else 20)
    def collect(model, form):
        found.append((simplify(model), form))

    collect()
    return found


def write_all(target, models, folder):
    require_tools(target)
    paths = []
    for index, (model, form) in enumerate(models):
        (folder / f"p{index}").mkdir()
        paths.append(folder / f"p{index}" / target.file)
        with written_as(form):
            text = target.write(replace(model), OutputOptions(package=f"p{index}"))
        paths[-1].write_text(text, "utf-8")
    return paths


def test_c_is_clean_c99_and_allocates_nothing(models_to_check, tmp_path):
    paths = write_all(C, models_to_check, tmp_path)
    warnings = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
    run("cc", "-std=c99", *warnings, "-S", *paths, folder=tmp_path)
    assert not any(re.search(r"alloc\(|strdup", path.read_text()) for path in paths)


def test_java_is_clean_java_11(models_to_check, tmp_path):
    paths = write_all(JAVA, models_to_check, tmp_path)
    run("javac", "--release", "11", "-Xlint:all", "-Werror", *paths, folder=tmp_path)
    assert all(path.read_bytes().isascii() for path in paths)


def test_typescript_checks_the_modules_types(models_to_check, tmp_path):
    require(shutil.which("tsc"), "tsc")
    paths = write_all(JAVASCRIPT, models_to_check, tmp_path)
    check = ["tsc", "--strict", "--allowJs", "--noEmit", "--target", "es2020", "--lib", "es2020"]
    run(*check, *paths, folder=tmp_path)
    (tmp_path / "use.mts").write_text('import { predict } from "./p0/predictor.mjs"; predict(1);')
    with pytest.raises(AssertionError, match="not assignable"):
        run(*check, "use.mts", folder=tmp_path)


def test_c_serves_as_its_own_header(tmp_path):
    require_tools(C)
    (tmp_path / C.file).write_text(C.write(from_rules("IF x > 2 THEN y is 7 OTHERWISE y is 8")))
    (tmp_path / "main.c").write_text(
        '#define PREDICTOR_HEADER_ONLY\n#include "predictor.c"\n'
        "int main(void) { predictor_row row = {.x = 3};\n"
        'return predict(&row) != 7 || read_cell(&row, "X", "1"); }\n'
    )
    run("cc", "main.c", C.file, "-o", "main", "-lm", folder=tmp_path)
    run("./main", folder=tmp_path)
    with pytest.raises(AssertionError, match="would change the answers"):
        run("cc", "-ffast-math", "-c", C.file, folder=tmp_path)


def wide_list(columns):
    own = tuple(Column(f"x{at:04}", Kind.DATE, stand_in=730_000.0) for at in range(columns))
    tests = (Range.above(column.name, 730_000.0) for column in own)
    rules = (Rule(at, (test,), Leaf(at % 2, (1, 2))) for at, test in enumerate(tests, 1))
    return Model("y", (0, 1), own, (Member(RuleList(tuple(rules)), Leaf(0, (1, 2))),))


def test_java_stays_within_the_limits_of_a_class(tmp_path):
    sizes = [bushy_tree(540), bushy_tree(6_000), deep_tree(540), wide_list(590), wide_list(1_500)]
    paths = write_all(JAVA, [(model, "tests") for model in (*sizes, forest(300, 40))], tmp_path)
    run("javac", *paths, folder=tmp_path)
    in_tables = ["DECISIONS" in path.read_text() for path in paths[:-1]]
    assert in_tables == [False, True, False, False, True]
    assert_verified(bushy_tree(1_000), JAVA)
    with pytest.raises(LimitError, match="1,500 columns"):
        JAVA.write(wide_list(1_501))


def test_java_takes_a_package(cli):
    require_tools(JAVA)
    build = ("build", EXAMPLES / "tennis.csv", "--language", "java", "--package")
    cli(*build, "com.example.risk", "-o", "out")
    assert Path("out", JAVA.file).read_text().startswith("package com.example.risk;\n")
    assert re.search(r"Predictor.java +\d+ +0 +ok", cli("verify", "out", "--dir", "out").stdout)
    assert "--package takes" in cli(*build, "com.class; x", status=2).stderr


@pytest.mark.parametrize("target", LANGUAGES, ids=lambda target: target.name)
def test_what_a_language_cannot_hold_is_refused(target):
    with pytest.raises(LimitError, match="labels"):
        target.write(from_rules(f"OTHERWISE y is {2**63}"))
    model = from_rules("IF day > 2021-01-01 THEN y is 1 OTHERWISE y is 0")
    with pytest.raises(LimitError, match="dates written like %Y-%j"):
        target.write(replace(model, columns=(replace(model.columns[0], date_format="%Y-%j"),)))


@pytest.mark.parametrize("target", LANGUAGES, ids=lambda target: target.name)
def test_the_example_on_its_page_prints_what_the_page_says(target, tmp_path, monkeypatch):
    """The page's first blocks are a program that starts with its file's name, commands, output."""
    require_tools(target)
    page = (ROOT / f"docs/{target.name}.md").read_text("utf-8")
    program, commands, printed, *_ = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    (tmp_path / program.split()[1]).write_text(program, "utf-8")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    assert run("bash", "-ec", commands, folder=tmp_path) == printed
