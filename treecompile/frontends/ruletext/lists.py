"""Written rules → a first-match list, numbered and checked against all possible rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from treecompile.analysis.coverage import coverage
from treecompile.analysis.space import Box, Space
from treecompile.frontends.ruletext.conditions import Premise
from treecompile.frontends.ruletext.statements import Verdict, WrittenRule
from treecompile.frontends.ruletext.tokens import CellToken, error_at, unescaped
from treecompile.ir import Leaf, Member, Model, Rule, RuleList
from treecompile.lowering import wording
from treecompile.lowering.rules import result_of

_MAX_RULE_NUMBER = 2**31 - 1


def list_of(
    written: Sequence[WrittenRule],
    premises: Sequence[Premise],
    leaves: Sequence[Leaf],
    disjoint: bool,
) -> Member:
    for earlier, rule in pairwise(written):
        if not earlier.condition:
            raise error_at(rule.start, "this could never fire. Move OTHERWISE below it.")
    rules = tuple(map(rule_of, written, rule_numbers(written), premises, leaves))
    if written[-1].condition:
        return Member(RuleList(rules, disjoint))
    return Member(RuleList(rules[:-1], disjoint), leaves[-1], default_name=rules[-1].name)


def rule_of(written: WrittenRule, number: int, premise: Premise, leaf: Leaf) -> Rule:
    name = unescaped(written.name) if written.name else ""
    if written.name and not name.strip():
        raise error_at(written.name, "a rule's name cannot be blank.")
    return Rule(number, premise.conditions, leaf, premise.choices, name)


def rule_numbers(written: Sequence[WrittenRule]) -> list[int]:
    """As written. A rule with no number takes its position in the file, or else a new number."""
    given: dict[int, int] = {}
    for position, rule in enumerate(written, 1):
        if token := rule.number:
            in_range = token.isdecimal() and len(token) < 11
            if not (in_range and 0 < int(token) < _MAX_RULE_NUMBER - len(written)):
                raise error_at(token, "a rule's number must be a whole number from 1.")
            if not rule.condition and int(token) != max(given, default=0) + 1:
                raise error_at(token, "OTHERWISE takes the next number by itself. Delete this one.")
            if given.setdefault(int(token), position) != position:
                problem = "an earlier rule has this number. Change it, or delete `RULE` and it."
                raise error_at(token, problem)
    number_at = {position: number for number, position in given.items()}
    spare = max([sum(rule.condition is not None for rule in written), *given])
    for position in range(1, len(written) + 1):
        if position in number_at:
            continue
        if position in given:
            spare += 1
            number_at[position] = spare
        else:
            number_at[position] = position
    return [number for _, number in sorted(number_at.items())]


def checked(model: Model, written: Sequence[WrittenRule]) -> tuple[Member, list[str]]:
    """The model's one member, and notes on its rules that cannot fire."""
    found, member, last = coverage(model), model.member, written[-1].result

    def numbered(positions: Iterable[int]) -> str:
        return wording.rule_numbers(member.rule_numbers[position] for position in positions)

    if found.overlap:
        first, second, box = found.overlap
        shown = "".join(_shown(model, member.rules[position]) for position in (first, second))
        sheet = " on the sheet Declarations" if isinstance(written[0].start, CellToken) else ""
        raise error_at(
            written[second].start,
            f"{numbered([first, second])} overlap and disagree, though the file says that no two "
            f"rules overlap.{shown}\nBoth match a row where {example(found.space, box)}. Edit the "
            f"other rule too; or delete `No two rules overlap.`{sheet}, and the first will decide.",
        )
    if member.default is None and (found.gap is not None or found.unchecked):
        problem = (
            f"no rule matches a row where {example(found.space, found.gap)}"
            if found.gap is not None
            else f"{numbered(found.unchecked)} could not be checked within the work budget"
        )
        if isinstance(last, Verdict) and isinstance(last.value, CellToken):
            raise error_at(last.value, f"{problem}. Add a row whose Order is: otherwise")
        if isinstance(last, Verdict):
            remedy = f"End with a line such as: OTHERWISE {last.target} is {last.value}"
            raise error_at(last.value, f"{problem}. {remedy}")
        raise error_at(last.word, f"{problem}. End this tree with an OTHERWISE ADD line.")
    notes = [
        f"{numbered(positions).capitalize()} {remark}."
        for positions, remark in (
            (found.contradictory, "can never fire: no row meets all the tests"),
            (found.shadowed, "can never fire: earlier rules take all the rows"),
            (found.unchecked, "could not be checked within the work budget; compiled as written"),
        )
        if positions
    ]
    if found.unchecked and isinstance(member.logic, RuleList):
        member = replace(member, logic=replace(member.logic, disjoint=False))
    return member, notes


def _shown(model: Model, rule: Rule) -> str:
    tests = wording.rule_tests(rule, model.column)
    return f"\n  rule {rule.number}: IF {' AND '.join(tests)} gives {result_of(model, rule.leaf)}"


def example(space: Space, box: Box) -> str:
    """A row of a box, in words."""

    def shown(name: str, mask: int) -> str:
        value, column = space.example(name, mask), space.columns[name]
        if value is None:
            return "missing"
        if isinstance(value, str) and value not in column.values:
            return "a value that no rule names"
        return wording.value_in(column, column.native(value))

    cells = [f"{wording.name(name)} is {shown(name, mask)}" for name, mask in box.items()]
    return " and ".join(cells) or "any values stand"
