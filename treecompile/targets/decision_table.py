"""A decision table, with a row for each rule and a column for each input: as Markdown or CSV."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import replace

from treecompile.common.options import OutputOptions
from treecompile.ir import Condition, Leaf, Model, OneOf, Prediction
from treecompile.ir.cells import PLAIN_NUMBER, as_text
from treecompile.ir.errors import OptionError
from treecompile.lowering import wording
from treecompile.lowering.lowered import Lowered
from treecompile.lowering.outline import chance_of
from treecompile.lowering.rules import RuleView
from treecompile.targets.registry import Target

_HARMLESS = re.compile(rf"{PLAIN_NUMBER}|[+-]+")


def spreadsheet_text(value: Prediction) -> str:
    """With an apostrophe in front where a spreadsheet would take it for a formula."""
    text = as_text(value)
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + text if risky and not _HARMLESS.fullmatch(text) else text


def write(target: Target, view: Lowered, options: OutputOptions) -> str:
    if view.is_ensemble:
        raise OptionError(
            f"A decision table holds one tree, rule list or scorecard, and this is {view.size}. "
            "Use --to html for a summary, or --to rules."
        )
    if target.name == "csv":
        return _csv(view)
    heading, *rows = _table(view, wording.plain, self_contained=False)
    return target.render(view, heading=heading, rows=rows, cell=_markdown_text)


def _csv(view: Lowered) -> str:
    """CSV has no place for declarations, so each cell says what happens to a missing value."""
    table = _table(view, as_text, self_contained=True)
    if view.is_card:
        table += [[sentence] + [""] * (len(table[0]) - 1) for sentence in view.conclusion]
    text = io.StringIO()
    csv.writer(text).writerows(map(spreadsheet_text, row) for row in table)
    return text.getvalue()


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]|&~$]|<(?![= ])|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", text)


def _table(
    view: Lowered, shown: Callable[[Prediction], str], self_contained: bool
) -> list[list[str]]:
    model, rules = view.ir, view.ir_rules
    names = list(dict.fromkeys(test.column for rule in rules for test in rule.conditions))
    figures, has_choices = _figures(model), any(rule.choices for rule in rules)
    gives = "points" if view.is_card and model.classes else model.target
    inputs = ["name", *names] if model.rule_names else list(names)
    if has_choices:
        inputs.append("and also")
    table = [["rule", *map(shown, [*inputs, gives, *figures])]]
    if model.sum:
        start = wording.literal(model.sum.base[0])
        table.append(["start", *[""] * len(inputs), start, *[""] * len(figures)])
    columns = model.column
    if self_contained:
        columns = {name: replace(column, stand_in=None) for name, column in columns.items()}

    def spelt(test: Condition) -> Condition:
        return test.with_spellings(model.column[test.column]) if isinstance(test, OneOf) else test

    for rule, worded in zip(rules, view.rules, strict=True):
        if self_contained:
            rule = rule.with_each(spelt)
        cells = {
            test.column: " and ".join(wording.phrases(test, columns[test.column]))
            for test in rule.conditions
        }
        otherwise = " (otherwise)" if rule.is_default and not self_contained else ""
        row = [f"{rule.number}{otherwise}"]
        if model.rule_names:
            row.append(shown(rule.name))
        row += (cells.get(name, "") for name in names)
        if has_choices:
            row.append(" AND ".join(wording.choices(rule, columns, alone=True)))
        row.append(shown(worded.prediction))
        row += (figure(rule.leaf, worded) for figure in figures.values())
        table.append(row)
    return table


def _figures(model: Model) -> dict[str, Callable[[Leaf, RuleView], str]]:
    """The last columns: each one's heading, and how to fill it."""

    def chance(leaf: Leaf, rule: RuleView) -> str:
        share = chance_of(model, rule)
        if share is None:
            return ""
        return wording.exact_percent(share) if leaf.chances else wording.percent(share)

    figures: dict[str, Callable[[Leaf, RuleView], str]] = {}
    if model.positive is not None and model.sum is None:
        figures[f"chance of {as_text(model.positive)}"] = chance
    if model.counted:
        figures["rows"] = lambda leaf, _: str(leaf.rows)
    if model.counted and model.sum is None and model.classes:
        figures["right"] = lambda _, rule: str(rule.right)
    if model.sum is None and any(leaf.error is not None for leaf in model.leaves):
        figures["typical error"] = lambda leaf, _: (
            "" if leaf.error is None else wording.literal(leaf.error)
        )
    return figures
