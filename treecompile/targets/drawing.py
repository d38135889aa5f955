"""The model, drawn in text."""

import textwrap
from itertools import islice

from treecompile.ir import Model
from treecompile.ir.errors import OptionError
from treecompile.ir.importance import importance
from treecompile.lowering import wording
from treecompile.lowering.card_outline import CardGroup, card_groups
from treecompile.lowering.counted import rows_counted
from treecompile.lowering.ensemble_outline import heaviest_rules
from treecompile.lowering.lowered import Lowered
from treecompile.lowering.outline import OutlineNode, answer, outline
from treecompile.lowering.rules import RuleView

_SUMMARY_COLUMNS = 10
_SUMMARY_RULES = 5
_SUMMARY_TESTS = 6
_CARD_TESTS_WIDTH = 44
_BAR_WIDTH = 20


def draw(model: Model, most_lines: int | None = None, most_depth: int | None = None) -> str:
    """`most_lines` bounds the lines for nodes and rules. An ensemble is always summarised."""
    view = Lowered(model)
    heading = f"{wording.plain(model.target)}: {view.size}"
    if not view.is_ensemble:
        rows = rows_counted(model)
        heading += "" if rows is None else f", {wording.counted(rows, view.counted_row)}"
    if model.sum is None:
        lines = _tree(view, heading, most_lines, most_depth)
    elif most_depth is not None:
        raise OptionError(f"--depth is for a single tree, and this is {view.size}.")
    elif model.is_card:
        lines = [heading, *_card(view, most_lines)]
    else:
        lines = [f"{heading}, on {wording.counted(len(view.columns), 'column')}", *_summary(view)]
    return "\n".join(lines) + "\n"


def _tree(view: Lowered, heading: str, most_lines: int | None, most_depth: int | None) -> list[str]:
    (root, *others), is_list, default = outline(view, most_lines, most_depth)
    lines = [f"{heading}. The first rule that matches decides." if is_list else heading]
    if root.rule:
        lines.append(f"└── always {_verdict(view.ir, root.rule)}")
    margins = [""]
    for node in others:
        del margins[node.depth :]
        lines.append(f"{margins[-1]}{'└──' if node.last else '├──'} {_text(view, node, is_list)}")
        margins.append(margins[-1] + ("    " if node.last else "│   "))
    if default:
        lines.append(f"any other value {_verdict(view.ir, default)}")
    return lines


def _text(view: Lowered, node: OutlineNode, is_list: bool) -> str:
    tests = " and ".join(node.tests)
    if node.rule:
        return f"{tests or 'otherwise'} {_verdict(view.ir, node.rule)}"
    if node.folded:
        return f"{tests} … {node.leaves:,} more {'rules' if is_list else 'leaves'}".lstrip()
    return tests


def _verdict(model: Model, rule: RuleView) -> str:
    return f"→ {', '.join(answer(model, rule))}  {_record(rule)}"


def _record(rule: RuleView) -> str:
    return f"(rule {rule.title}: {rule.record})" if rule.record else f"(rule {rule.title})"


def _card(view: Lowered, most_lines: int | None) -> list[str]:
    assert view.ir.sum is not None
    cells = [("Start at", "", wording.figure(view.ir.sum.base[0]), "")]
    left_out = 0
    for group in card_groups(view):
        own = _group(group)
        if left_out or (most_lines is not None and len(cells) + len(own) > most_lines):
            left_out += len(group.lines)
        else:
            cells += own
    rows = []
    for column, tests, points, record in cells:
        *earlier, last = textwrap.wrap(
            tests, _CARD_TESTS_WIDTH, subsequent_indent="  ", break_on_hyphens=False
        ) or [""]
        wrapped = [*((part, "", "") for part in earlier), (last, points, record)]
        rows += [("" if at else column, *row) for at, row in enumerate(wrapped)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        f"  {column:<{widths[0]}}  {tests:<{widths[1]}}  {points:>{widths[2]}}  {record}".rstrip()
        for column, tests, points, record in rows
    ]
    if left_out:
        lines.append(f"  … {wording.counted(left_out, 'more rule')}")
    closing = "Every rule that matches counts. Any other value adds 0, even if missing or unseen."
    return [*lines, closing, *view.conclusion]


def _group(group: CardGroup) -> list[tuple[str, str, str, str]]:
    """The column, tests, points and figures of each line."""
    lines = [
        (
            " and ".join(line.phrases) + (f" (or {line.also})" if line.also else ""),
            line.points,
            _record(line.rule),
        )
        for line in group.lines
    ]
    lines += [(values, points, "") for values, points in group.remarks if points]
    name = wording.name(group.columns[0]) if len(group.columns) == 1 else "together:"
    return [
        ("" if at else name, tests, wording.figure(points, "+"), record)
        for at, (tests, points, record) in enumerate(lines)
    ]


def _summary(view: Lowered) -> list[str]:
    lines = [*view.conclusion]
    if shares := importance(view.ir):
        shown = {
            wording.plain(name): share for name, share in islice(shares.items(), _SUMMARY_COLUMNS)
        }
        width, largest = max(map(len, shown)), max(shown.values())
        lines += ["", "Columns, by importance"]
        for name, share in shown.items():
            bar = "█" * round(_BAR_WIDTH * share / largest)
            lines.append(f"  {name:<{width}}  {wording.percent(share):>5}  {bar}".rstrip())
        if len(shares) > len(shown):
            lines.append(f"  … and {len(shares) - len(shown):,} more")
    if rules := heaviest_rules(view.ir, _SUMMARY_RULES):
        lines += ["", "The heaviest rules"]
    for rule in rules:
        rows = "" if rule.rows is None else f": {wording.counted(rule.rows, 'row')}"
        tests = rule.tests[:_SUMMARY_TESTS] or ["no other rule matches"]
        if len(rule.tests) > _SUMMARY_TESTS:
            tests[-1] = f"… {len(rule.tests) - _SUMMARY_TESTS + 1:,} more tests"
        lines.append(f"  adds {rule.adds}  (tree {rule.tree}, rule {rule.number}{rows})")
        lines += [f"    {'and' if at else 'if '} {test}" for at, test in enumerate(tests)]
    return lines
