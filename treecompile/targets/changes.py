"""The differences between two models, in words: a summary, then the changes as rules."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from treecompile.analysis.difference import Change, Difference
from treecompile.analysis.effect import Effect
from treecompile.analysis.sum_difference import SumDifference
from treecompile.ir import Model
from treecompile.lowering import sentences, wording
from treecompile.lowering.lowered import Lowered
from treecompile.lowering.rules import addends, result_of
from treecompile.targets.environment import render

_MOST_MOVES = 6
_MOST_RULE_NUMBERS = 8
_ONLY_READING_DIFFERS = "The rules agree, but the models read a column differently."


class _Entry(NamedTuple):
    rows: int | None
    comment: str
    lines: list[tuple[str, str]]
    """Each with its keyword."""


def differ(difference: Difference | SumDifference, effect: Effect | None) -> bool | None:
    """None where a search stopped at its bound, and no row has shown a difference either."""
    if difference.alignment.read_otherwise or (effect and (effect.changed or effect.rescored)):
        return True
    if isinstance(difference, SumDifference):
        return not difference.same
    if difference.changes:
        return True
    return False if difference.complete else None


def to_changes(
    difference: Difference | SumDifference, effect: Effect | None = None, top: int | None = None
) -> str:
    """`effect` is known where there were rows to try both models on. `top` limits the list."""
    if isinstance(difference, SumDifference):
        headline, entries = _sum_headline(difference, effect), _sum_entries(difference, effect)
        total, entries = len(entries), entries[:top]
    else:
        headline, (total, entries) = _headline(difference, effect), _cases(difference, effect, top)
    if differ(difference, effect) is False:
        headline = (
            "The models are equivalent: they make the same prediction for every possible row."
        )
    return render(
        "rules/changes.txt.j2",
        summary=[
            headline,
            *_on_reading(difference),
            *_on_names(*difference.models),
            *_on_rows(effect, difference.models[1]),
        ],
        entries=entries,
        hidden=total - len(entries),
    )


def _on_reading(difference: Difference | SumDifference) -> Iterator[str]:
    for old, new in difference.alignment.read_otherwise:
        before, after = (each.date_format or sentences.sample_number(each) for each in (old, new))
        yield (
            f"Text in {wording.name(new.name)} was read like {wording.literal(before)}, and is now "
            f"read like {wording.literal(after)}."
        )
    for old, new in difference.alignment.in_both:
        if old.exact != new.exact:
            yield (
                f"Letter case and spaces count in {wording.name(new.name)} only for the "
                f"{'old' if old.exact else 'new'} model. One spelling that it does not know stands "
                "here for all such."
            )


def _on_names(old: Model, new: Model) -> Iterator[str]:
    """Names change no prediction, but they are the reason codes."""
    if not (old.rule_names or new.rule_names):
        return
    in_both = sorted(_rule_numbers(old) & _rule_numbers(new))
    renamed = [n for n in in_both if old.reason_code(n) != new.reason_code(n)]
    for number in renamed[:_MOST_MOVES]:
        was, now = (wording.literal(model.reason_code(number)) for model in (old, new))
        yield f"The reason code of rule {number} was {was}, and is now {now}."
    if others := renamed[_MOST_MOVES:]:
        yield f"Reason codes also differ in {_numbered(others, {})}."


def _rule_numbers(model: Model) -> set[int]:
    if model.is_card:  # its members' defaults are no rules
        return {member.rule_numbers[0] for member in model.members}
    return {number for member in model.members for number in member.rule_numbers}


def _on_rows(effect: Effect | None, new: Model) -> Iterator[str]:
    if effect is None:
        return
    share = f" ({wording.percent(effect.changed / effect.rows)})" if effect.changed else ""
    yield f"Rows that change: {effect.changed:,} of {effect.rows:,}{share}."
    for (before, after), rows in effect.moves.most_common(_MOST_MOVES):
        yield f"  {rows:,} from {wording.literal(before)} to {wording.literal(after)}"
    if others := sum(rows for _, rows in effect.moves.most_common()[_MOST_MOVES:]):
        yield f"  {others:,} between other classes"
    if effect.changed and not new.classes:
        yield f"They move by {wording.amount(effect.distance / effect.changed)} on average."
    if effect.rescored:
        yield f"Other rows whose chance or score changes: {effect.rescored:,}."
    labelled = wording.counted(effect.labelled, "row")
    if effect.labelled and new.classes:
        was, now = (wording.percent(right / effect.labelled) for right in effect.right)
        gain = effect.right[1] - effect.right[0]
        yield f"Accuracy on {labelled} with a class: {was} before, {now} after ({gain:+,} right)."
    elif effect.labelled:
        was, now = (wording.amount(error / effect.labelled) for error in effect.errors)
        yield f"Mean absolute error on {labelled} with an amount: {was} before, {now} after."


# Trees and lists


def _headline(difference: Difference, effect: Effect | None) -> str:
    if difference.complete and difference.changes:
        cases = wording.counted(len(difference.changes), "case")
        return f"The models differ in {cases}, and agree on every other row."
    if difference.complete:
        return _ONLY_READING_DIFFERS
    if not differ(difference, effect):
        return "No difference was found within the work budget."
    shown = "those that hold rows of the data" if effect and effect.by_pair else "the first found"
    return f"The models differ in more cases than the work budget covers. Below are {shown}."


def _cases(
    difference: Difference, effect: Effect | None, top: int | None
) -> tuple[int, list[_Entry]]:
    """How many there are, and the first: those with rows, a changed prediction, the most rows."""
    if effect and effect.by_pair and not difference.complete:
        counts = effect.by_pair
        pairs = sorted(counts, key=lambda p: (not difference.changes_prediction(p), -counts[p], p))
        return len(pairs), [
            _case(difference, difference.change_between(pair), counts[pair]) for pair in pairs[:top]
        ]
    changes = difference.changes
    rows = [effect.by_change[index] if effect else None for index in range(len(changes))]

    def rank(index: int) -> tuple[bool, bool, int]:
        chance_alone = not difference.changes_prediction(min(changes[index].pairs))
        return not rows[index], chance_alone, -(rows[index] or 0)

    order = sorted(range(len(changes)), key=rank)
    return len(order), [_case(difference, changes[index], rows[index]) for index in order[:top]]


def _case(difference: Difference, change: Change, rows: int | None) -> _Entry:
    space, (old, new) = difference.space, difference.models
    tests = wording.all_tests(space.conditions(change.box), space.columns)
    lines = [("AND" if index else "IF", test) for index, test in enumerate(tests)]
    lines = lines or [("FOR", "every row")]
    for side, number, numbers in zip(("old", "new"), change.within, change.exceptions, strict=True):
        if number is not None:
            lines.append(("AND", f"the row matches {side} rule {number}"))
        if numbers:
            excepted = wording.rule_numbers(numbers).replace(" and ", " or ")
            lines.append(("AND", f"the row does not match {side} {excepted}"))
    before, after = result_of(old, change.results[0]), result_of(new, change.results[1])
    lines.append(("THEN", f"{wording.name(new.target)} was {before}, and is now {after}"))
    in_old, in_new = (
        _numbered(
            (model.member.rule_numbers[pair[side]] for pair in change.pairs), model.rule_names
        )
        for side, model in enumerate(difference.models)
    )
    return _Entry(rows, f"old {in_old}, new {in_new}", lines)


def _numbered(numbers: Iterable[int], names: Mapping[int, str]) -> str:
    distinct = sorted(set(numbers))
    if len(distinct) == 1:
        return f"rule {wording.rule_title(distinct[0], names.get(distinct[0], ''))}"
    listed = wording.rule_numbers(distinct)
    if listed.count(",") < _MOST_RULE_NUMBERS:
        return listed
    return f"rule {distinct[0]} and {len(distinct) - 1:,} others"


# Sums


def _sum_headline(difference: SumDifference, effect: Effect | None) -> str:
    old, new = (Lowered(model).size for model in difference.models)
    if difference.same:
        headline = _ONLY_READING_DIFFERS
    elif difference.of_cards:
        rules = wording.counted(len(difference.changes), "rule")
        what = rules if difference.changes else "their start, cut-off or scale"
        headline = f"The scorecards differ in {what}."
    else:
        headline = f"The old model is {old}, and the new is {new}."
        if difference.of_sums:
            trees = max(len(model.members) for model in difference.models)
            headline += f" Trees that differ: {len(difference.trees):,} of {trees:,}."
    return headline if effect else f"{headline} Give DATA to see which rows change."


def _sum_entries(difference: SumDifference, effect: Effect | None) -> list[_Entry]:
    if difference.same or not difference.of_sums:
        return []
    old, new = difference.models
    views = Lowered(replace(old, target=new.target)), Lowered(new)
    said = zip_longest(*([view.start, *view.conclusion] for view in views))
    terms = [_Entry(None, "", _was_and_now(*pair)) for pair in said if pair[0] != pair[1]]
    rules = []
    for index, change in enumerate(difference.changes):
        texts = []
        for model, each in zip(difference.models, change, strict=True):
            if each is None:
                texts.append("")
                continue
            tests = wording.rule_tests(each.rule, difference.alignment.columns)
            texts.append(
                f"RULE {wording.rule_title(each.rule.number, each.rule.name)} "
                f"IF {' AND '.join(tests) or 'any row'} "
                f"THEN ADD {addends(model, each.rule.leaf.numbers)}"
            )
        rules.append(_Entry(effect.by_change[index] if effect else None, "", _was_and_now(*texts)))
    return terms + sorted(rules, key=lambda entry: -(entry.rows or 0))


def _was_and_now(old: str | None, new: str | None) -> list[tuple[str, str]]:
    return [("WAS", old or "not there"), ("NOW", new or "gone")]
