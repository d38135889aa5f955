"""The sheet of rules → the statements that a rules file would have made."""

from collections.abc import Iterator
from itertools import count, pairwise
from typing import Any, NamedTuple

from lark import Token, Tree

from treecompile.frontends.ruletext.program import model_of
from treecompile.frontends.ruletext.statements import (
    Addition,
    Expression,
    Figure,
    Joined,
    Verdict,
    WrittenRule,
)
from treecompile.frontends.ruletext.syntax import read_cell, statements_of
from treecompile.frontends.ruletext.tokens import CellToken, error_at, error_in, number_of
from treecompile.frontends.workbook.cells import CellReader, name_in, number_in, text_in, written
from treecompile.frontends.workbook.headings import Headings, heading_row, read_headings
from treecompile.frontends.workbook.sheets import Cell, Row, read_sheets
from treecompile.ir import Model
from treecompile.lowering import sheet_words as words
from treecompile.lowering import wording


class _Line(NamedTuple):
    row: int
    order: float | None
    rule: WrittenRule


def parse_workbook(content: bytes, open_ended: bool = False) -> tuple[Model, list[str]]:
    """The model, and notes on what may be slips. `open_ended` is as for `parse_rules`."""
    sheets = read_sheets(content)
    top = heading_row(sheets.rules)
    sentences = [part for cell in sheets.declarations for part in _sentences(cell)]
    declared = statements_of(sentences)
    reader = CellReader(declared)
    headings = read_headings(top, sheets.rules[top], reader)
    lines = [
        _line(at, row, headings, reader)
        for at, row in sheets.rules.items()
        if at > top and headings.holds_rule(row)
    ]
    notes: list[str] = []
    if hidden := {line.row for line in lines}.intersection(sheets.hidden_rows):
        rows = wording.counted(len(hidden), "row")
        notes.append(f"Hidden rules count as the others do: {rows}, from row {min(hidden)}.")
    is_card = headings.target is None
    if is_card:
        sentences += _about_points([row for at, row in sheets.rules.items() if at < top])
        if not any(isinstance(part, Tree) and part.data == "base" for part in sentences):
            raise error_in(
                "A1", f"above the table, a row must give the points to {words.START} at."
            )
    elif not lines:
        raise error_in(headings.address(top + 1, words.RULE), "there are no rules.")
    rules = _in_order(lines, headings, not (is_card or declared.disjoint), notes)
    model, remarks = model_of(statements_of([*_numbered(rules), *sentences]), open_ended)
    return model, notes + remarks


def _sentences(cell: Cell, allow_otherwise: bool = False) -> list[Any]:
    parts: list[Any] = read_cell(written(cell), cell.address, "start").children
    for part in parts:
        if isinstance(part, WrittenRule) and (part.condition or not allow_otherwise):
            raise error_at(part.start, f'a rule belongs in the table on "{words.RULES_SHEET}".')
    return parts


def _about_points(rows: list[Row]) -> Iterator[Any]:
    """A scorecard's start, cut-off and scale. Rows with another first word are titles."""
    for row in rows:
        first, *others = row.values()
        for cell in others:
            if written(first).casefold() == words.START.casefold():
                word = CellToken.at(cell.address, "START_AT", words.START)
                yield Tree("base", [word, [Figure(number_in(cell), None)]])
            elif written(first).casefold() == words.RESULT.casefold():
                yield from _sentences(cell, allow_otherwise=True)
            else:
                problem = f"a row that counts starts with {words.START} or {words.RESULT}."
                raise error_in(first.address, f"above a scorecard's table, {problem}")


def _line(at: int, row: Row, headings: Headings, reader: CellReader) -> _Line:
    order, number = headings.cell(row, words.ORDER), headings.cell(row, words.RULE)
    address, tests = headings.address(at, words.ORDER), list(_tests(at, row, headings, reader))
    result, named = _result(at, row, headings, reader), headings.cell(row, words.NAME)
    name = named and text_in(named)
    if order and written(order).casefold() in (words.OTHERWISE, "else"):
        if tests:
            raise error_in(
                address, "`otherwise` takes all that is left, so its row can have no tests."
            )
        # It takes the next number by itself, whatever its cell still says.
        rule = WrittenRule(CellToken.at(address, "ELSE", words.OTHERWISE), None, None, result, name)
        return _Line(at, None, rule)
    if not tests:
        raise error_in(address, "this row has no tests. Give it one, or delete the row.")
    condition = Joined(CellToken.at(address, "AND", ""), tuple(tests), 1)
    start = CellToken.at(address, "IF", "")
    rule = WrittenRule(start, number and number_in(number), condition, result, name)
    return _Line(at, order and number_of(number_in(order)), rule)


def _tests(at: int, row: Row, headings: Headings, reader: CellReader) -> Iterator[Expression]:
    pairs = [
        (headings.inputs[each], cell)
        for each, cell in sorted(row.items())
        if each in headings.inputs
    ]
    column, test = headings.cell(row, words.COLUMN), headings.cell(row, words.TEST)
    if column and test:
        pairs.append((name_in(column), test))
    elif column or test:
        address = headings.address(at, words.TEST if column else words.COLUMN)
        raise error_in(address, f"it is empty. {words.COLUMN} and {words.TEST} go together.")
    yield from filter(None, (reader.test(*pair) for pair in pairs))
    if also := headings.cell(row, words.ALSO):
        yield read_cell(written(also), also.address, "condition")


def _result(at: int, row: Row, headings: Headings, reader: CellReader) -> Verdict | Addition:
    heading = words.POINTS if headings.target is None else words.THEN
    if (cell := headings.cell(row, heading)) is None:
        raise error_in(headings.address(at, heading), "it is empty. Say what this rule gives.")
    if headings.target is None:
        return Addition(CellToken.at(cell.address, "ADD", "ADD"), [Figure(number_in(cell), None)])
    chances = [
        Figure(_chance(row[column]), label)
        for column, label in headings.chances.items()
        if column in row
    ]
    return Verdict(headings.target, reader.label(cell), chances)


def _chance(cell: Cell) -> Token:
    return number_in(cell._replace(percent=True))


def _in_order(
    lines: list[_Line], headings: Headings, first_decides: bool, notes: list[str]
) -> list[WrittenRule]:
    """By their Order and never by where they stand, so that sorting the sheet changes nothing."""
    defaults = [line.rule for line in lines if line.rule.condition is None]
    if len(defaults) > 1:
        raise error_at(defaults[1].start, "an earlier row says this too. Delete one.")
    lines = [line for line in lines if line.rule.condition]
    if first_decides:
        _check_orders(lines, headings)

    def rank(line: _Line) -> tuple[float, float]:
        number, last = line.rule.number, float("inf")
        return last if line.order is None else line.order, number_of(number) if number else last

    ordered = sorted(lines, key=rank)
    if first_decides and ordered != lines:
        notes.append(
            f"The rows do not stand in their {words.ORDER}, and that column decides. To try a rule "
            f"sooner, give it a lower {words.ORDER}."
        )
    return [*(line.rule for line in ordered), *defaults]


def _check_orders(lines: list[_Line], headings: Headings) -> None:
    why = "the first rule that matches decides, and rows may be sorted, so"
    if words.ORDER not in headings.fixed:
        address = headings.address(headings.row, words.RULE)
        raise error_in(address, f"{why} the table needs a column headed {words.ORDER}.")
    for line in lines:
        if line.order is None:
            problem = f"{why} each needs an {words.ORDER}. 15 puts it between 10 and 20."
            raise error_at(line.rule.start, problem)
    for earlier, later in pairwise(sorted(lines, key=lambda line: line.order or 0)):
        if earlier.order == later.order:
            problem = (
                f"row {earlier.row} has this {words.ORDER} too. Give the first to try a lower one."
            )
            raise error_at(later.rule.start, problem)


def _numbered(rules: list[WrittenRule]) -> Iterator[WrittenRule]:
    """A new rule gets a number above all the others, and not that of one that was deleted."""
    given = [int(rule.number) for rule in rules if rule.number and rule.number.isdecimal()]
    spare = count(max(given, default=0) + 1)
    for rule in rules:
        if rule.condition and not rule.number:
            assert isinstance(rule.start, CellToken)
            rule = rule._replace(number=CellToken.at(rule.start.cell, "NUMBER", str(next(spare))))
        yield rule
