"""Reads model.json. The file is untrusted: whatever loads is a well-formed model."""

import json
from dataclasses import replace
from typing import Any, TypeAlias

from treecompile.ir.columns import Column, Kind
from treecompile.ir.conditions import Condition, OneOf, Range
from treecompile.ir.errors import ModelError
from treecompile.ir.figures import Assessment, Errors, Ranking, Training
from treecompile.ir.json_fields import (
    field_of,
    list_of,
    named_numbers,
    number_of,
    numbers_of,
    on_axis,
    typed,
    value_of,
)
from treecompile.ir.leaves import Leaf
from treecompile.ir.logic import Branch, Case, Node, Rule, RuleList, Split, Tree
from treecompile.ir.members import Member
from treecompile.ir.migration import from_version_1
from treecompile.ir.model import Model
from treecompile.ir.sums import Link, Scale, Sum
from treecompile.ir.to_json import FORMAT, VERSION, fingerprint
from treecompile.ir.validation import check_nodes, require, validate

_Shared: TypeAlias = Leaf | tuple[Condition, ...]
"""A leaf, or a split without its children."""


def from_json(text: str) -> tuple[Model, list[str]]:
    """The model, and notes on it."""
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ModelError(f"It is cut short or is not JSON ({error}).") from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise ModelError("It is JSON, but not a treecompile model.")
    version = field_of(fields, "version", int)
    if version > VERSION:
        raise ModelError(
            f"It has format version {version}, from a newer treecompile; this one reads up to "
            f"version {VERSION}. Upgrade treecompile."
        )
    require(version >= 1, f"there is no format version {version}")
    if version == 1:
        model = _model(from_version_1(fields))
        # Its text compared exactly. It still must wherever folding would merge two values.
        columns = (replace(column, exact=not column.folds_cleanly) for column in model.columns)
        model = replace(model, columns=tuple(columns))
    else:
        model = _model(fields)
    validate(model)
    if "fingerprint" in fields and fields["fingerprint"] != fingerprint(fields):
        return without_stale_figures(model)
    return model, []


def without_stale_figures(model: Model) -> tuple[Model, list[str]]:
    bare = model.without_figures()
    note = (
        "The model has been edited since it was saved, so its counts and measured figures were "
        "dropped. Count again with --data DATA."
    )
    return bare, [] if bare == model else [note]


def _model(fields: dict[str, Any]) -> Model:
    columns = tuple(map(_column, list_of(fields, "columns", dict)))
    kinds = {column.name: column.kind for column in columns}
    first = next(iter(field_of(fields, "classes", list)), None)
    label_type: type[Any] = type(first) if isinstance(first, int) else str
    members = list_of(fields, "members", dict)
    check_nodes(sum(len(field_of(member, "preorder", list, [])) for member in members))
    listed = list_of(fields, "shared_nodes", dict) if "shared_nodes" in fields else ()
    shared = [_shared_node(kinds, node) for node in listed]
    return Model(
        target=field_of(fields, "target", str),
        classes=list_of(fields, "classes", label_type),
        columns=columns,
        members=tuple(_member(kinds, shared, member) for member in members),
        sum=_sum(field_of(fields, "sum", dict)) if "sum" in fields else None,
        positive=field_of(fields, "positive", label_type) if "positive" in fields else None,
        training=_training(field_of(fields, "training", dict)) if "training" in fields else None,
        score_counts=tuple(map(_score_count, field_of(fields, "score_counts", list, []))),
        odd_cells=tuple(map(_odd_cells, field_of(fields, "odd_cells", list, []))),
    )


def _odd_cells(entry: Any) -> tuple[str, int, int]:
    sound = list(map(type, typed(entry, list, "odd_cells"))) == [str, int, int]
    require(sound, '"odd_cells" needs a column and two counts in each entry')
    return entry[0], entry[1], entry[2]


def _score_count(entry: Any) -> tuple[float, int, int]:
    name = "score_counts"
    require(
        len(typed(entry, list, name)) == 3, f'"{name}" needs a sum and two counts in each entry'
    )
    return number_of(entry[0], name), typed(entry[1], int, name), typed(entry[2], int, name)


def _member(kinds: dict[str, Kind], shared: list[_Shared], fields: dict[str, Any]) -> Member:
    logic: Tree | RuleList
    if "rules" in fields:
        rules = tuple(_rule(kinds, rule) for rule in list_of(fields, "rules", dict))
        logic = RuleList(rules, field_of(fields, "disjoint", bool, False))
    elif "preorder" in fields:
        logic = _unpacked(field_of(fields, "preorder", list), shared)
    else:
        logic = Tree(tuple(_node(kinds, node) for node in list_of(fields, "nodes", dict)))
    default = _leaf(field_of(fields, "default", dict)) if "default" in fields else None
    return Member(
        logic,
        default,
        field_of(fields, "first_sum", int, 0),
        field_of(fields, "default_name", str, ""),
    )


def _sum(fields: dict[str, Any]) -> Sum:
    require(fields.get("link") in list(Link), "its sum has no known link")
    return Sum(
        numbers_of(fields, "base"),
        Link(fields["link"]),
        field_of(fields, "favoured", int, 1),
        number_of(fields.get("threshold", 0), "threshold"),
        Scale(*named_numbers(fields, "scale", *Scale._fields)) if "scale" in fields else None,
    )


def _training(fields: dict[str, Any]) -> Training:
    measured = fields.get("assessment") is not None
    assessment = _assessment(field_of(fields, "assessment", dict)) if measured else None
    return Training(
        field_of(fields, "algorithm", str),
        field_of(fields, "rows", int),
        assessment,
        field_of(fields, "table", str) if "table" in fields else None,
        tuple(map(_quality_at_size, field_of(fields, "by_size", list, []))),
    )


def _quality_at_size(entry: Any) -> tuple[int, float]:
    name = "by_size"
    require(len(typed(entry, list, name)) == 2, f'"{name}" needs a size and a figure in each entry')
    require(0 <= typed(entry[0], int, name) < 2**31, f'"{name}" has a size out of range')
    return entry[0], number_of(entry[1], name)


def _assessment(fields: dict[str, Any]) -> Assessment:
    rows = list_of(fields, "confusion", list) if "confusion" in fields else ()
    confusion = tuple(tuple(typed(cell, int, "confusion") for cell in row) for row in rows)
    ranking = errors = None
    if "ranking" in fields:
        ranking = Ranking(*named_numbers(fields, "ranking", *Ranking._fields))
    if "errors" in fields:
        given = field_of(fields, "errors", dict)
        errors = Errors(
            field_of(given, "rows", int),
            None if given.get("r_squared") is None else number_of(given["r_squared"], "r_squared"),
            *named_numbers(fields, "errors", "mean_error", "baseline_error"),
        )
    return Assessment(field_of(fields, "method", str), confusion, ranking, errors)


def _column(fields: dict[str, Any]) -> Column:
    name = field_of(fields, "name", str)
    require(fields.get("kind") in list(Kind), f'column "{name}" is of no known kind')
    kind = Kind(fields["kind"])
    spellings = field_of(fields, "spellings", dict, {}).items()
    return Column(
        name,
        kind,
        values=list_of(fields, "values", str) if "values" in fields else (),
        pooled=field_of(fields, "pooled", bool, False),
        spellings={typed(a, str, "spellings"): typed(b, str, "spellings") for a, b in spellings},
        stand_in=value_of(kind, fields["stand_in"], "stand_in") if "stand_in" in fields else None,
        exact=field_of(fields, "exact", bool, False),
        decimal=field_of(fields, "decimal", str, ""),
        unit=field_of(fields, "unit", str, ""),
        decorated=field_of(fields, "decorated", bool, False),
        date_format=field_of(fields, "date_format", str, ""),
    )


def _condition(kinds: dict[str, Kind], column: str, fields: dict[str, Any]) -> Condition:
    require(column in kinds, f'it tests "{column}", which is not among its columns')
    missing = field_of(fields, "missing", bool)
    if kinds[column] is Kind.TEXT:
        negated = "none_of" in fields
        values = list_of(fields, "none_of" if negated else "one_of", str)
        return OneOf(column, frozenset(values), negated, missing)
    cuts = tuple(on_axis(kinds[column], cut, "cuts") for cut in field_of(fields, "cuts", list))
    return Range(column, cuts, field_of(fields, "lowest", bool), missing)


def _leaf(fields: dict[str, Any]) -> Leaf:
    require(isinstance(fields.get("label"), str | int | None), "a leaf's label is of no known type")
    return Leaf(
        fields.get("label"),
        list_of(fields, "counts", int) if "counts" in fields else None,
        numbers_of(fields, "weights") or None if "weights" in fields else None,
        numbers_of(fields, "chances") if "chances" in fields else None,
        numbers_of(fields, "numbers") if "numbers" in fields else (),
        number_of(fields["error"], "error") if "error" in fields else None,
    )


def _node(kinds: dict[str, Kind], fields: dict[str, Any]) -> Node:
    if "branches" not in fields:
        return _leaf(fields)
    column = field_of(fields, "column", str)
    return Split(
        tuple(
            Branch(_condition(kinds, column, branch), field_of(branch, "node", int))
            for branch in list_of(fields, "branches", dict)
        )
    )


def _shared_node(kinds: dict[str, Kind], fields: dict[str, Any]) -> _Shared:
    if "branches" not in fields:
        return _leaf(fields)
    column = field_of(fields, "column", str)
    return tuple(_condition(kinds, column, test) for test in list_of(fields, "branches", dict))


def _unpacked(preorder: list[Any], shared: list[_Shared]) -> Tree:
    problem = "its nodes do not form a tree in preorder"
    are_indexes = set(map(type, preorder)) == {int}
    require(are_indexes and min(preorder) >= 0 and max(preorder) < len(shared), problem)
    nodes: list[Node] = []
    orphans: list[int] = []  # from the end, a split's children are the last nodes with no parent
    for index in reversed(range(len(preorder))):
        node = shared[preorder[index]]
        if isinstance(node, Leaf):
            nodes.append(node)
        else:
            require(len(node) <= len(orphans), problem)
            nodes.append(Split(tuple([Branch(test, orphans.pop()) for test in node])))
        orphans.append(index)
    return Tree(tuple(reversed(nodes)))


def _rule(kinds: dict[str, Kind], fields: dict[str, Any]) -> Rule:
    def case(tests: Any) -> Case:
        listed = (typed(test, dict, "if") for test in typed(tests, list, "if"))
        return tuple(_condition(kinds, field_of(test, "column", str), test) for test in listed)

    choices = list_of(fields, "choices", list) if "choices" in fields else ()
    return Rule(
        field_of(fields, "number", int),
        case(fields.get("if")),
        _leaf(fields),
        tuple(tuple(map(case, choice)) for choice in choices),
        field_of(fields, "name", str, ""),
    )
