"""Rule text → a checked model."""

from dataclasses import replace

from treecompile.frontends.ruletext.conditions import read_conditions
from treecompile.frontends.ruletext.lists import checked, list_of
from treecompile.frontends.ruletext.statements import Addition, Statements, Verdict
from treecompile.frontends.ruletext.sums import read_sum
from treecompile.frontends.ruletext.syntax import read_statements
from treecompile.frontends.ruletext.tokens import error_at
from treecompile.frontends.ruletext.verdicts import read_target, read_verdicts
from treecompile.ir import Model
from treecompile.ir.errors import RuleError
from treecompile.ir.validation import validate


def parse_rules(text: str, open_ended: bool = False) -> tuple[Model, list[str]]:
    """The model, and notes on what may be slips. Counts in comments are ignored.

    `open_ended` is for a caller who will decide the rows that a list leaves. The list then needs
    no OTHERWISE, and gets a default that means nothing.
    """
    return model_of(read_statements(text), open_ended)


def model_of(statements: Statements, open_ended: bool) -> tuple[Model, list[str]]:
    notes: list[str] = []
    if statements.base:
        model = read_sum(statements, statements.base, notes)
    else:
        _refuse_points(statements)
        model = _read_list(statements, open_ended, notes)
    validate(model)
    return model, notes


def _refuse_points(statements: Statements) -> None:
    """In a file with no START AT."""
    sentences = (
        statements.cutoff,
        statements.scale,
        statements.chance_link,
        statements.total,
        statements.class_link,
    )
    words = [rule.result.word for rule in statements.rules if isinstance(rule.result, Addition)]
    words += [tree.word for tree in statements.trees]
    words += [sentence.words for sentence in sentences if sentence]
    if not words:
        return
    if any(rule.condition and isinstance(rule.result, Verdict) for rule in statements.rules):
        raise error_at(words[0], "this is about points, but other rules here decide by themselves.")
    problem = "the points need a start. Begin the file with a line such as: START AT 0 POINTS"
    raise error_at(words[0], problem)


def _read_list(statements: Statements, open_ended: bool, notes: list[str]) -> Model:
    written = statements.rules
    if not written:
        raise RuleError(1, 1, "the start of the file", "expected a rule: IF ... THEN ...")
    verdicts = [rule.result for rule in written if isinstance(rule.result, Verdict)]
    target = read_target([verdict.target for verdict in verdicts])
    classes, positive, leaves = read_verdicts(statements, verdicts, notes)
    columns, premises = read_conditions(statements, notes)
    member = list_of(written, premises, leaves, bool(statements.disjoint))
    if open_ended and member.default is None:
        member = replace(member, default=leaves[-1])
    model = Model(target, classes, columns, (member,), positive=positive)
    member, remarks = checked(model, written)
    notes += remarks
    return replace(model, members=(member,))
