"""A rule keeps its one number and its name in every output, however its ORs are lowered."""

import csv
import io

import pytest

from tests.support.models import EXAMPLES, answers, from_rules, module_of
from tests.support.servers import require
from treecompile import Model, ModelError, OptionError, learn, load
from treecompile.ir.from_json import from_json
from treecompile.lowering.lowered import Lowered
from treecompile.targets.registry import JSON, LANGUAGES, PYTHON, RULES, target_named
from treecompile.verify.verification import verified

LIST_TEXT = """
RULE 3 "Thin file" IF (months < 12 OR accounts is missing) AND income between 1,000 and 2,500
  THEN late is "yes"
RULE 7 IF (months > 60 AND accounts > 2) OR income > 9000 THEN late is "no"
RULE "=Refer" OTHERWISE late is "refer"
"""
CARD_TEXT = """START AT 480 POINTS
RULE 1 "Thin file" IF months < 12 OR accounts is missing THEN ADD 30 POINTS
RULE 2 IF income < 2000 THEN ADD 10 POINTS
FROM 500 POINTS late is "yes" OTHERWISE late is "no" """
LIST, CARD = from_rules(LIST_TEXT), from_rules(CARD_TEXT)
CELLS = [(3, None, 1500), (3, 1, 1500), (20, None, 1500), (70, 3, 9500), (20, 1, 3000)]
ROWS = [dict(zip(("months", "accounts", "income"), row, strict=True)) for row in CELLS]


def test_a_row_that_meets_several_alternatives_meets_the_rule_once():
    assert answers(LIST, ROWS) == [*[("yes", 3)] * 3, ("no", 7), ("refer", 8)]
    assert Model(CARD).score(ROWS) == [520, 520, 520, 480, 480]
    counted = Model(LIST).recount([row | {"late": "yes"} for row in ROWS])
    assert [leaf.rows for leaf in counted.ir.leaves] == [3, 1, 1]
    assert from_json(JSON.write(counted.ir)) == (counted.ir, [])


def test_rule_text_says_it_as_it_was_written():
    text = RULES.write(LIST)
    assert 'RULE 3 "Thin file"\n' in text
    assert "  AND  (months < 12 OR accounts is missing)\n" in text
    assert "  IF   (months > 60 AND accounts > 2) OR income > 9000\n" in text
    assert from_rules(text) == LIST


@pytest.mark.parametrize("output", ["markdown", "csv", "mermaid", "dot", "html"])
def test_what_people_read_has_the_name_and_the_or(output):
    text = target_named(output).write(LIST)
    assert "Thin file" in text and "OR accounts is missing" in text
    assert '(rule 3 "Thin file")' in str(Model(LIST))


def test_python_gives_the_code_and_explain_stays_a_pair():
    module, model = module_of(LIST), Model(LIST)
    explained = [module["explain"](row) for row in ROWS]
    assert explained == model.explain(ROWS)
    for code in (module["reason_code"], model.reason_code):
        assert [code(number) for number, _ in explained[2:]] == ["Thin file", "7", "=Refer"]


@pytest.mark.parametrize("target", [PYTHON, RULES, *LANGUAGES], ids=lambda target: target.name)
def test_a_wrong_code_in_an_output_is_caught(target):
    text = target.write(LIST)
    right = verified(Lowered(LIST), {target.file: text}, None)
    require(any(check.rows for check in right.checks), target.title)
    assert not right.failures
    assert verified(Lowered(LIST), {target.file: text.replace("Thin", "Fat")}, None).failures


def test_diff_compares_the_code_of_every_rule_that_a_list_and_a_card_share(cli, tmp_path):
    (tmp_path / "list.txt").write_text(
        'RULE 1 "Thin file" IF months < 12 THEN late is "yes"\n'
        'RULE 2 "Poor" IF income < 2000 THEN late is "yes" OTHERWISE late is "no"'
    )
    (tmp_path / "card.txt").write_text(CARD_TEXT)
    printed = cli("diff", "list.txt", "card.txt", status=1).stdout
    assert [line for line in printed.splitlines() if "eason code" in line] == [
        'The reason code of rule 2 was "Poor", and is now "2".'
    ]


def test_predict_and_diff_give_the_codes(cli, tmp_path):
    (tmp_path / "rows.csv").write_text("months,accounts,income\n3,,1500\n70,3,9500\n20,1,3000\n")
    edited = LIST_TEXT.replace("Thin file", "New").replace("< 12", "< 24")
    for name, text in {"list": LIST_TEXT, "card": CARD_TEXT, "edited": edited}.items():
        (tmp_path / f"{name}.txt").write_text(text)

    def explained(name, *columns):
        printed = cli("predict", name, "rows.csv", "--explain").stdout
        return [[row[each] for each in columns] for row in csv.DictReader(io.StringIO(printed))]

    assert explained("list.txt", "rule", "reason") == [
        ["3", "Thin file"],
        ["7", "7"],
        ["8", "'=Refer"],
    ]
    assert explained("card.txt", "reason_1", "reason_2")[:2] == [["Thin file", "2"], ["", ""]]
    printed = cli("diff", "list.txt", "edited.txt", status=1).stdout
    assert 'The reason code of rule 3 was "Thin file", and is now "New".' in printed
    assert 'old rule 8 "=Refer", new rule 3 "New"' in printed
    assert "Thin file" in cli("evaluate", "list.txt", "rows.csv").stdout
    (tmp_path / "list.xlsx").write_bytes(Model(LIST).to_xlsx())
    assert load("list.xlsx").ir == LIST


def test_a_rule_is_dead_only_if_all_its_alternatives_are(tmp_path):
    def notes(tests):
        text = f"IF a > 1 THEN y is 1 IF {tests} THEN y is 2 OTHERWISE y is 3"
        (tmp_path / "r.txt").write_text(text)
        return load(tmp_path / "r.txt").notes

    assert notes("a > 2 OR b > 2") == []
    assert notes("a > 2 OR (a > 1 AND b > 2)") == [
        "Rule 2 can never fire: earlier rules take all the rows."
    ]


def test_what_cannot_be_kept_is_refused():
    pairs = [f"(a{each} > 0 OR b{each} > 0)" for each in range(40)]
    assert from_rules(f"IF {' AND '.join(pairs[:6])} THEN y is 1 OTHERWISE y is 0")
    with pytest.raises(ModelError, match="may have 64 cases"):
        from_rules(f"IF {' AND '.join(pairs)} THEN y is 1 OTHERWISE y is 0")
    with pytest.raises(ModelError, match="cannot be blank"):
        from_rules('RULE 1 " " IF a > 1 THEN y is 1 OTHERWISE y is 0')
    with pytest.raises(ModelError, match="only a list's rules and a scorecard's"):
        from_rules('START AT 0 TREE 1 RULE "a" IF a > 1 THEN ADD 1 OTHERWISE ADD 2 The sum gives y')
    tree = from_rules('RULE "a" IF a > 1 THEN y is 1 OTHERWISE y is 0 No two rules overlap.')
    with pytest.raises(OptionError, match="lose these rules' names"):
        Model(tree).to_rules(ordered=True)


def test_a_kept_rule_keeps_its_or_and_its_name(tmp_path):
    kept = 'RULE 9 "Rough" IF outlook is "Rain" OR wind is "Strong" THEN play is "No"'
    (tmp_path / "kept.txt").write_text(kept)
    model = learn(EXAMPLES / "tennis.csv", keep=tmp_path / "kept.txt")
    first = model.ir.rules[0]
    assert (first.number, first.name, len(first.cases), first.leaf.rows) == (9, "Rough", 2, 9)
