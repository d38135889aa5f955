"""Writes model.json, which docs/model-format.md specifies."""

import json
from datetime import date
from typing import Any

from treecompile.ir.columns import Column, Value, whole_if_possible
from treecompile.ir.conditions import Condition, OneOf
from treecompile.ir.errors import LimitError
from treecompile.ir.figures import Training
from treecompile.ir.leaves import Leaf
from treecompile.ir.limits import MAX_MODEL_BYTES
from treecompile.ir.logic import Case, Node, Rule, Tree
from treecompile.ir.members import Member
from treecompile.ir.memo import once_per_model
from treecompile.ir.model import Model
from treecompile.ir.sums import Sum

FORMAT = "treecompile"
VERSION = 2

_ONE_PER_LINE = ("columns", "nodes", "rules", "shared_nodes")
_MOST_LISTED_LEAVES = 10_000
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def _decision(model: Model) -> dict[str, Any]:
    if _is_large_ensemble(model):
        members = _packed(model)
    else:
        members = {"members": [_member(model, member) for member in model.members]}
    return _present(
        target=model.target,
        classes=model.classes,
        positive=model.positive,
        columns=[_column(column) for column in model.columns],
        sum=model.sum and _sum(model.sum, len(model.classes)),
        **members,
    )


_fingerprints = once_per_model(lambda model: list[str]())
"""Saving a model leaves its fingerprint here, since that takes seconds for a large one."""


def fingerprint_of(model: Model) -> str:
    """As its model.json has it."""
    return next(iter(_fingerprints(model)), None) or fingerprint(_decision(model))


def to_json(model: Model) -> str:
    """One line for each column, node or rule, so that versions compare well."""
    decision = _decision(model)
    _fingerprints(model)[:] = [fingerprint(decision)]
    heading = _present(
        format=FORMAT,
        version=VERSION,
        fingerprint=fingerprint_of(model),
        training=model.training and _training(model.training),
        score_counts=[(whole_if_possible(s), *rows) for s, *rows in model.score_counts] or None,
        odd_cells=model.odd_cells or None,
    )
    text = _layout(heading | decision, "") + "\n"
    if len(text.encode()) > MAX_MODEL_BYTES:  # it could never be opened again
        raise LimitError(
            f"The model is over {MAX_MODEL_BYTES >> 20} MB, which is the limit. Learn a smaller "
            "one, with fewer leaves or trees."
        )
    return text


def fingerprint(fields: dict[str, Any]) -> str:
    """Of all that decides a row, so that figures can be tied to the rules that they came from."""
    from hashlib import sha256

    deciding = [fields.get(name) for name in ("classes", "columns", "sum", "members")]
    if "shared_nodes" in fields:
        deciding.append(fields["shared_nodes"])
    return sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest()[:16]


def _layout(fields: dict[str, Any], margin: str) -> str:
    lines, inner = [], margin + "    "
    for name, value in fields.items():
        if name == "members" and value:
            text = "[" + ", ".join(_layout(member, margin + "  ") for member in value) + "]"
        elif name in _ONE_PER_LINE and value:
            text = f"[\n{inner}" + f",\n{inner}".join(map(_encode, value)) + f"\n{margin}  ]"
        else:
            text = _encode(value)
        lines.append(f'{margin}  "{name}": {text}')
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _training(training: Training) -> dict[str, Any]:
    held_out = training.assessment
    return _present(
        algorithm=training.algorithm,
        rows=training.rows,
        table=training.table,
        by_size=training.by_size or None,
        assessment=held_out
        and _present(
            method=held_out.method,
            confusion=held_out.confusion or None,
            ranking=held_out.ranking and held_out.ranking._asdict(),
            errors=held_out.errors and held_out.errors._asdict(),
        ),
    )


def _sum(output: Sum, classes: int) -> dict[str, Any]:
    fields = {"base": list(map(whole_if_possible, output.base)), "link": output.link.value}
    if classes == 2 and len(output.base) == 1:
        scale = output.scale and output.scale._asdict()
        fields |= _present(
            favoured=output.favoured,
            threshold=whole_if_possible(output.threshold),
            scale=scale and {name: whole_if_possible(value) for name, value in scale.items()},
        )
    return fields


def _value(column: Column, value: Value) -> Any:
    native = column.native(value)
    return native.isoformat() if isinstance(native, date) else native


def _column(column: Column) -> dict[str, Any]:
    return _present(
        name=column.name,
        kind=column.kind.value,
        values=column.values or None,
        pooled=column.pooled or None,
        spellings=dict(sorted(column.spellings.items())) or None,
        stand_in=None if column.stand_in is None else _value(column, column.stand_in),
        exact=column.exact or None,
        decimal=column.decimal or None,
        unit=column.unit or None,
        decorated=column.decorated or None,
        date_format=column.date_format or None,
    )


def _is_large_ensemble(model: Model) -> bool:
    all_trees = all(isinstance(member.logic, Tree) for member in model.members)
    return model.sum is not None and all_trees and model.leaf_count > _MOST_LISTED_LEAVES


def _packed(model: Model) -> dict[str, Any]:
    """A forest repeats its splits and leaves, so each is written once and trees list indexes."""
    indexes: dict[Leaf | tuple[Condition, ...], int] = {}
    members = []
    for member in model.members:
        assert isinstance(member.logic, Tree)
        nodes = (n if isinstance(n, Leaf) else n.conditions for n in member.logic.nodes)
        members.append(
            _present(
                first_sum=member.first_sum or None,
                preorder=[indexes.setdefault(node, len(indexes)) for node in nodes],
                default=member.default and _leaf(member.default),
            )
        )
    shared = [
        _leaf(node)
        if isinstance(node, Leaf)
        else {"column": node[0].column, "branches": [_test(model, test) for test in node]}
        for node in indexes
    ]
    return {"shared_nodes": shared, "members": members}


def _member(model: Model, member: Member) -> dict[str, Any]:
    fields = _present(first_sum=member.first_sum or None)
    if isinstance(member.logic, Tree):
        fields["nodes"] = [_node(model, node) for node in member.logic.nodes]
    else:
        fields |= _present(disjoint=member.logic.disjoint or None)
        fields["rules"] = [_rule(model, rule) for rule in member.logic.rules]
    return fields | _present(
        default=member.default and _leaf(member.default), default_name=member.default_name or None
    )


def _test(model: Model, condition: Condition) -> dict[str, Any]:
    if isinstance(condition, OneOf):
        key = "none_of" if condition.negated else "one_of"
        return {key: sorted(condition.values), "missing": condition.missing}
    cuts = [_value(model.column[condition.column], cut) for cut in condition.cuts]
    return {"cuts": cuts, "lowest": condition.lowest, "missing": condition.missing}


def _leaf(leaf: Leaf) -> dict[str, Any]:
    return _present(
        label=leaf.label,
        numbers=list(map(whole_if_possible, leaf.numbers)) or None,
        chances=leaf.chances and list(map(whole_if_possible, leaf.chances)),
        counts=leaf.counts,
        weights=leaf.weights and list(map(whole_if_possible, leaf.weights)),
        error=leaf.error and whole_if_possible(leaf.error),
    )


def _rule(model: Model, rule: Rule) -> dict[str, Any]:
    def tests(case: Case) -> list[dict[str, Any]]:
        return [{"column": test.column, **_test(model, test)} for test in case]

    choices = [list(map(tests, choice)) for choice in rule.choices]
    return {
        **_present(number=rule.number, name=rule.name or None),
        "if": tests(rule.conditions),
        **_present(choices=choices or None),
        **_leaf(rule.leaf),
    }


def _node(model: Model, node: Node) -> dict[str, Any]:
    if isinstance(node, Leaf):
        return _leaf(node)
    branches = [{**_test(model, test), "node": child} for test, child in node.branches]
    return {"column": node.column, "branches": branches}
