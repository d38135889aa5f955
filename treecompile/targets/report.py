"""The one-page HTML report, and the drawing that a notebook shows."""

import math
import re
from contextlib import suppress
from datetime import date
from itertools import cycle
from typing import Any

from treecompile.common.options import OutputOptions
from treecompile.ir import Label, Model
from treecompile.ir.errors import LimitError
from treecompile.ir.evaluator import shares_for
from treecompile.ir.importance import importance
from treecompile.ir.to_json import fingerprint_of
from treecompile.lowering import counted, wording
from treecompile.lowering.card_outline import card_groups
from treecompile.lowering.ensemble_outline import heaviest_rules
from treecompile.lowering.lowered import Lowered
from treecompile.lowering.outline import chance_of, class_shares, outline
from treecompile.lowering.sentences import sample_number
from treecompile.targets.environment import render
from treecompile.targets.registry import JSON, TARGETS, Target, target_named
from treecompile.targets.report_charts import calibration_chart, gains_chart, size_chart
from treecompile.targets.report_verdict import verdict_of

_MOST_NODES = 1_500
_NOTEBOOK_NODES = 200
_MOST_DEPTH = 40
_UNFOLDED_NODES = 60
_CODE_UP_TO_LEAVES = 1_000
_FORM_UP_TO_LEAVES = 10_000
_SAMPLE_DAY = date(2024, 12, 31)
_HEAVIEST_RULES = 20
_NOTEBOOK_HEAVIEST_RULES = 5
_BANDS = 10
_RULES_AS_BANDS = 20
_SCALE_CHANCES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.8, 0.9, 0.95)
# No red, orange or green: nothing says which class is the good one.
_PALETTE = (
    *("#27568f", "#b79ae0", "#3fb0cf", "#6b5b4d", "#a23f97", "#a9b2bd", "#5b3fa8", "#c9b08f"),
    *("#8fb8ee", "#22303f", "#e3a3d5", "#1c7a8c", "#6f7d8f", "#5e2759", "#a5dbe6", "#3f7fe0"),
)
_POSITIVE, _NEGATIVE = "#5b3fa8", "#a9b2bd"


def write(target: Target, view: Lowered, options: OutputOptions) -> str:
    model, verdict = view.ir, verdict_of(view.ir)
    return target.render(
        view,
        title=options.title or f"How {wording.plain(model.target)} is decided",
        fingerprint=fingerprint_of(model),
        verdict=verdict,
        importance=importance(model),
        by_size=size_chart(model),
        code=_code(view, options),
        module=_module(view),
        sample_day=_SAMPLE_DAY,
        sample_number=sample_number,
        other_languages=_other_languages(),
        **_risk(model),
        **_drawing(view, _MOST_NODES, _HEAVIEST_RULES),
    )


def notebook_html(model: Model) -> str:
    """A fragment with no script, whose styles reach nothing around it."""
    view = Lowered(model)
    context = _drawing(view, _NOTEBOOK_NODES, _NOTEBOOK_HEAVIEST_RULES)
    shares = importance(model) if view.is_ensemble else {}
    return render("report/notebook.html.j2", model=view, importance=shares, **context)


def _drawing(view: Lowered, most_nodes: int, most_heavy: int) -> dict[str, Any]:
    model = view.ir
    context: dict[str, Any] = {
        "colour": _colours(model),
        "figure": wording.figure,
        "amount": wording.amount,
        "interval": counted.interval,
        "chance_of": chance_of,
        "class_shares": class_shares,
        "average": _average_risk(model),
    }
    if model.is_card:
        return context | {
            "kind": "card",
            "groups": card_groups(view),
            "scale": _scale(model),
        }
    if model.sum:
        return context | {"kind": "ensemble", "heaviest": heaviest_rules(model, most_heavy)}
    drawn = outline(view, most_nodes, _MOST_DEPTH)
    return context | {
        "kind": "list" if drawn.is_list else "tree",
        "outline": drawn,
        "unfolded": {node.parent for node in outline(view, _UNFOLDED_NODES).nodes},
        "node_of": {
            position: node.id
            for node in drawn.nodes
            if node.rule or node.folded
            for position in node.positions
        },
    }


def _colours(model: Model) -> dict[Label, str]:
    if model.positive is None:
        return dict(zip(model.classes, cycle(_PALETTE), strict=False))
    return {label: _POSITIVE if label == model.positive else _NEGATIVE for label in model.classes}


def _average_risk(model: Model) -> float | None:
    """The positive class's share of the counted rows."""
    if model.positive is None or not model.counted:
        return None
    masses = [leaf.mass or () for leaf in model.members[0].leaves]
    if len(masses[0]) != len(model.classes):
        return None
    positives = sum(mass[model.class_index[model.positive]] for mass in masses)
    return positives / sum(map(sum, masses)) if positives else None


def _scale(card: Model) -> list[tuple[int, float]]:
    """Some scores, each with the chance of the class that points count toward."""
    assert card.sum is not None
    if (scale := card.sum.scale) is None:
        return []
    scores = {
        round(scale.even_points + math.log(chance / (1 - chance)) / scale.log_odds_per_point)
        for chance in _SCALE_CHANCES
    }
    return [
        (score, (shares_for(card, [score]) or ())[card.sum.favoured]) for score in sorted(scores)
    ]


def _risk(model: Model) -> dict[str, Any]:
    groups = counted.risk_groups(model)
    if not groups:
        return {"bands": []}
    by_rule = model.sum is None and len(groups) <= _RULES_AS_BANDS
    bands = groups if by_rule else counted.in_bands(groups, _BANDS)
    return {
        "bands": bands,
        "all_bands": counted.joined(groups),
        "gains": gains_chart(model, groups, model.training.assessment if model.training else None),
        "calibration": calibration_chart(bands),
    }


def _code(view: Lowered, options: OutputOptions) -> dict[str, str]:
    """The files of a built folder, unless they are too long to read."""
    code: dict[str, str] = {}
    if view.is_ensemble or len(view.rules) > _CODE_UP_TO_LEAVES:
        return code
    for target in TARGETS:
        if target.always_built and target.runs_as and target is not JSON:
            with suppress(LimitError):
                code[target.title] = target.write(view, options)
    return code


def _module(view: Lowered) -> str | None:
    """The JavaScript output, to stand in a <script> and answer for the form."""
    most_leaves = _CODE_UP_TO_LEAVES if view.is_ensemble else _FORM_UP_TO_LEAVES
    if not view.columns or view.ir.leaf_count > most_leaves:
        return None
    with suppress(LimitError):
        # Nothing in a model may end the element, wherever the module has put it.
        return re.sub(r"(?i)<(?=/?script|!--)", r"\\x3c", target_named("javascript").write(view))
    return None


def _other_languages() -> list[str]:
    return [target.title for target in TARGETS if target.runs_as and not target.always_built]
