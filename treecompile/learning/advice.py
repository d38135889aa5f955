"""Notes on a model that has just been learned: what a careful colleague would point out."""

from dataclasses import replace

from treecompile.common.options import LearnOptions
from treecompile.data.typed import Examples, Table
from treecompile.ir import Model, Range
from treecompile.ir.importance import importance
from treecompile.learning.dataset import Dataset, InMemory, about_rows
from treecompile.learning.learner import learn
from treecompile.learning.measuring import cross_validated, is_cheap
from treecompile.lowering import wording

_CLEARLY_BETTER = 0.01
_SERIAL_DAYS = (36_526, 51_136)
"""The years 2000 to 2039."""
_SERIAL_SAMPLE = 1_000
_LEAK_FROM_ROWS = 500
_LEAK_SAMPLE = 5_000
_LEAK_ERRORS = 0.02
"""Of those that always answering with the commonest class would make."""


def advice(model: Model, data: Dataset, options: LearnOptions) -> list[str]:
    if len(model.classes) == 1:
        return [
            f"Every row has the class {wording.literal(model.classes[0])}, so the model is one"
            " leaf."
        ]
    notes = _serial_dates(model, data)
    if options.weight is not None:
        notes.append(
            f'The weights in "{options.weight}" are whole numbers from 1, so a row counts as that'
            " many rows."
            if data.weights.repeats
            else f'The weights in "{options.weight}" are taken as relative, not as numbers of rows.'
        )
    if not model.classes or model.sum:
        return notes
    predicted = {leaf.label for leaf in model.leaves}
    never = [wording.literal(label) for label in model.classes if label not in predicted]
    if len(model.leaves) == 1 and options.max_leaves != 1:
        note = "No split pays for itself, so the model is one leaf."
        is_rare = data.totals.weight.max() > 2 / 3 * data.totals.weight.sum()
        if options.goal == "label" and is_rare:
            note += " If a rare class matters, give --goal risk."
        notes.append(note)
    elif never and not (options.goal == "risk" and model.positive is not None):
        shown = ", ".join(never[:5]) + (f" and {len(never) - 5} more" if len(never) > 5 else "")
        remedy = (
            "Raise its --class-weight, allow a larger model, or add rows of it."
            if options.class_weight
            else "If a rare class matters, give --class-weight balanced, or LABEL=WEIGHT."
        )
        notes.append(f"The model never predicts {shown}. {remedy}")
    return notes + _leaks(model, data)


def scorecard_hint(model: Model, data: Dataset, options: LearnOptions) -> list[str]:
    """For a risk tree that has been measured, where it is cheap to try a scorecard likewise."""
    measured = model.training and model.training.assessment
    is_risk_tree = options.goal == "risk" and options.algorithm == "compact"
    if not (is_risk_tree and is_cheap(data) and measured and measured.ranking):
        return []
    carded = replace(options, algorithm="scorecard", criterion="gain", max_leaves=None)
    rival = cross_validated(data, carded)
    if not (rival and rival.ranking):
        return []
    ours, theirs = measured.ranking, rival.ranking
    ranks = theirs.auc - 2 * theirs.standard_error > 0.5
    if not ranks or theirs.auc - ours.auc < max(_CLEARLY_BETTER, ours.standard_error):
        return []
    return [
        f"A scorecard would rank these rows better, with an AUC of {theirs.auc:.3f} against this "
        f"tree's {ours.auc:.3f}. Try --algorithm scorecard."
    ]


def _serial_dates(model: Model, data: Dataset) -> list[str]:
    """A spreadsheet counts days from 1900, and shows that count where it has lost the format."""
    cuts = ((test.column, test.cuts) for test in model.conditions() if isinstance(test, Range))
    least, most = _SERIAL_DAYS
    names = {name for name, own in cuts if own and least < own[0] and own[-1] < most}
    cells = about_rows(data, _SERIAL_SAMPLE).inputs.cells if names else {}
    return [
        f'"{name}" was read as numbers, but they look like a spreadsheet\'s dates. If they are, '
        "format the column as dates and save it again."
        for name in sorted(names)
        if not (
            (cells[name].data < least) | (cells[name].data > most) | (cells[name].data % 1 > 0)
        ).any()
    ]


def _wrong_rows(model: Model) -> int:
    counts = [(leaf.counts or (), model.class_index[leaf.label]) for leaf in model.leaves]
    return sum(sum(by_class) - by_class[label] for by_class, label in counts)


def _leaks(model: Model, data: Dataset) -> list[str]:
    """A column that does it all is the model's most important, so only that one is tried alone."""
    rows = data.totals.rows
    baseline = 1 - rows.max() / rows.sum()
    if rows.sum() < _LEAK_FROM_ROWS:
        return []
    assert model.training is not None
    if _wrong_rows(model) > _LEAK_ERRORS * baseline * model.training.rows:
        return []
    if not (ranked := importance(model)):
        return []
    name = next(iter(ranked))
    if len(ranked) > 1:
        sample = about_rows(data, _LEAK_SAMPLE)
        table = Table(sample.inputs.rows, {name: sample.inputs.cells[name]})
        alone = InMemory.of(Examples(table, sample.target, sample.classes, sample.labels))
        wrong = _wrong_rows(learn(alone, LearnOptions(goal="label")).model)
        if wrong > _LEAK_ERRORS * baseline * table.rows:
            return []
    return [
        f'"{name}" alone predicts the class almost perfectly, which often means leakage. If it is '
        f'not known at the time of the decision, give --ignore "{name}".'
    ]
