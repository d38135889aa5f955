import json
import shutil
from pathlib import Path

import pytest

from treecompile import LimitError, ModelError, OptionError
from treecompile.frontends.loading import load_model, looks_like_model
from treecompile.frontends.ruletext import parse_rules
from treecompile.ir.limits import MAX_RULES_BYTES
from treecompile.targets.folder import MANIFEST, compile_folder, write_folder
from treecompile.targets.registry import JSON, RULES

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1"
TEXT = 'IF town is "Zürich" AND age > 30 THEN risk is "low"\nOTHERWISE risk is "high"\n'
CARD = 'START AT 1\nIF age > 3 THEN ADD 2\nFROM 2 risk is "a"\nOTHERWISE risk is "b"\n'


def built(folder, model):
    write_folder(folder, compile_folder(model, [JSON, RULES]), False, [])
    return folder / "rules.txt"


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


@pytest.mark.parametrize("manifest", ["kept", "lost", "without the rules"])
def test_a_folder_whose_rules_say_something_else_is_refused(manifest, tmp_path):
    model = parse_rules(TEXT)[0]
    rules = built(tmp_path, model)
    if manifest == "lost":
        (tmp_path / MANIFEST).unlink()
    elif manifest != "kept":
        edit(tmp_path / MANIFEST, "rules.txt", "other.txt")
    assert load_model(tmp_path) == (model, [])
    edit(rules, "THEN", "# agreed on Monday\n\n   then")
    assert load_model(tmp_path) == load_model(tmp_path / "model.json") == (model, [])
    edit(rules, "30", "40")
    with pytest.raises(ModelError, match=r"no longer says.*treecompile build .*rules.txt -o"):
        load_model(tmp_path)
    named, [note] = load_model(tmp_path / "model.json")
    assert named == model and "no longer says" in note
    edit(rules, "40", "")
    with pytest.raises(ModelError, match=r"cannot be compared.*line \d"):
        load_model(tmp_path)


def test_a_folder_built_from_its_own_rules_follows_each_edit(tmp_path):
    rules = built(tmp_path, parse_rules(TEXT)[0])
    edit(rules, "30", "40")
    model = load_model(rules)[0]
    write_folder(tmp_path, compile_folder(model, [JSON]), False, ["rules.txt"])
    assert load_model(tmp_path)[0] == model
    edit(rules, "40", "50")
    with pytest.raises(ModelError, match="no longer says"):
        load_model(tmp_path)


@pytest.mark.parametrize("name", ["tree.json", "list.json"])
def test_a_comment_is_no_edit_of_a_learned_model(name, tmp_path):
    model = load_model(FORMAT_1 / name)[0]
    edit(built(tmp_path, model), "# ", "# Signed. ")
    assert load_model(tmp_path) == (model, [])


def test_a_format_1_model_loses_its_figures_once_it_is_edited(tmp_path):
    write_folder(tmp_path, {"model.json": (FORMAT_1 / "tree.json").read_text("utf-8")}, False, [])
    model, notes = load_model(tmp_path)
    assert model.counted and not notes
    edit(tmp_path / "model.json", '"missing": true', '"missing": true ')
    bare, [note] = load_model(tmp_path)
    assert bare == model.without_figures() and "figures were dropped" in note


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_rules_in_another_encoding_need_it_named(encoding, tmp_path):
    path = tmp_path / "policy.txt"
    path.write_text(TEXT, encoding)
    assert looks_like_model(str(path))
    with pytest.raises(ModelError, match=r"not UTF-8 text.*--encoding"):
        load_model(path)
    assert load_model(path, encoding) == parse_rules(TEXT)
    with pytest.raises(OptionError, match='no encoding "latin-99"'):
        load_model(path, "latin-99")


def test_an_encoding_meant_for_the_data_does_not_garble_rules_in_utf_8(tmp_path):
    (tmp_path / "policy.txt").write_text(TEXT, "utf-8-sig")
    assert load_model(tmp_path / "policy.txt", "cp1252") == parse_rules(TEXT)


CODES = ", ".join(f'"code {number}"' for number in range(9_000))


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        CARD,
        f"IF code is one of {CODES} THEN risk is 1\nOTHERWISE risk is 0\n",
        "# A long preamble.\n" * 5_000 + TEXT,
        'The classes are "high", "low".\n' + TEXT,
        'The positive class is "high".\n' + TEXT,
        "The prediction is an amount.\nOTHERWISE price is 3\n",
        "TREE 1\nIF age > 3 THEN ADD 1\nOTHERWISE ADD 2\n",
        TEXT.replace(" ", "\xa0"),
        "START AT 5 POINTS\nThe sum gives price.\n",
        'START AT 0 FOR "a", 1 FOR "b"\nThe largest sum gives y.\n',
        "IF(a > 1 OR b > 1) THEN y is 1\nOTHERWISE y is 0\n",
        "IF[a b] > 1 THEN[y z] is 1\nOTHERWISE[y z] is 0\n",
        "The mean gives y.\nSTART AT 0\nIF a > 1 THEN ADD 2\n",
        'FROM 2 POINTS y is "a"\nOTHERWISE y is "b"\nSTART AT 1\n',
        'At 2 points the odds of "a" are 1 to 1. Every 2 points double them.\n' + CARD,
        (FORMAT_1 / "tree.json").read_text("utf-8"),
        json.dumps(json.loads((FORMAT_1 / "tree.json").read_text("utf-8")), sort_keys=True),
    ],
    ids=lambda text: text[:16],
)
def test_a_model_is_known_whatever_its_name(text, tmp_path):
    (tmp_path / "policy.dat").write_text(text, "utf-8")
    assert looks_like_model(str(tmp_path / "policy.dat"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rows.txt", "rule1,rule2,class\n1,2,a\n"),
        ("rows.txt", "The class,note\na,if late then fine\n"),
        ("rows.txt", "tree,height\noak,3\n"),
        ("rows.txt", "The sum,note\n3,if late then fine\n"),
        ("rows.txt", "From 2020,note\n3,if late then fine\n"),
        ("rows.txt", "# An export\nnote,class\nif late then fine,a\n"),
        ("model.json", '[{"format": "treecompile", "class": "a"}]'),
        (
            "model.json",
            '{"format": "treecompile", "class": "a"}\n{"format": "csv", "class": "b"}\n',
        ),
        ("rows.json", '{"learner": "Ann", "passed": true}'),
        ("rules.csv", TEXT),
    ],
)
def test_a_table_is_not_taken_for_a_model(name, text, tmp_path):
    (tmp_path / name).write_text(text, "utf-8")
    assert not looks_like_model(str(tmp_path / name))


def test_what_cannot_be_loaded_is_explained(tmp_path):
    with pytest.raises(ModelError, match="Cannot read"):
        load_model(tmp_path / "absent.json")
    with pytest.raises(ModelError, match="is a table"):
        load_model(tmp_path / "rows.csv")
    with pytest.raises(OptionError, match="for a booster's saved file"):
        load_model(shutil.copy(FORMAT_1 / "tree.json", tmp_path), names={})
    with (tmp_path / "long.txt").open("wb") as file:
        file.truncate(MAX_RULES_BYTES + 1)
    with pytest.raises(LimitError, match="which is the limit"):
        load_model(tmp_path / "long.txt")
