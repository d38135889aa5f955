"""What `build` and `learn` tell the user of a table and its model."""

from treecompile.build import Built
from treecompile.common.options import ID3_BELOW_ROWS, LearnOptions
from treecompile.data.reading import SHOWN_UNLABELLED, Reading
from treecompile.ir import Kind, Model
from treecompile.ir.cells import as_text
from treecompile.ir.errors import shortened
from treecompile.ir.importance import importance
from treecompile.lowering import verdict, wording
from treecompile.scoring.scorer import Scored
from treecompile.targets.drawing import draw

_SHOWN_COLUMNS = 60
_SHOWN_LINES = 45


def of_build(built: Built, options: LearnOptions) -> str:
    model, reading, counted = built.made.model, built.made.reading, built.made.counted
    drawing, figures = draw(model, _SHOWN_LINES), verdict.on_unseen_rows(model)
    parts = [drawing, figures]
    if reading:
        learned = algorithm(model, options) + drawing
        parts = [_columns(reading, model), learned, figures, predictions(reading, model)]
    if counted:
        heading = "On the counted rows, which flatter a model that was made from them:"
        parts.append(verdict.in_lines(heading, model, counted))
    checks = built.verification.checks
    parts.append(
        f"Verified on {checks[0].rows:,} rows: {', '.join(check.name for check in checks)} all "
        "give the model's answer.\nWrote:\n" + "".join(f"  {path}\n" for path in built.files)
    )
    return "\n".join(filter(None, parts))


def _columns(reading: Reading, model: Model) -> str:
    ranked = importance(model)
    names = sorted(reading.columns, key=lambda name: -ranked.get(name, -1))
    rows = [("column", "kind", "gaps", "importance")]
    for name in names[:_SHOWN_COLUMNS]:
        column, gaps = reading.columns[name]
        kind = str(column.kind)
        if column.kind is Kind.TEXT:
            kind += f", {wording.counted(len(column.values), 'value')}"
        share = wording.percent(ranked[name]) if name in ranked else "not used"
        rows.append((wording.plain(name), kind, f"{gaps:,}", share))
    target = f"The target is {wording.literal(model.target)}, an amount"
    if model.classes:
        classes = wording.counted(len(model.classes), "class", "classes")
        target = f"The class is {wording.literal(model.target)}, with {classes}"
    text = f"Read {wording.counted(reading.rows, 'row')} from {reading.name}. {target}.\n"
    if names:
        text += wording.table(rows, "<<>>")
    if hidden := len(names[_SHOWN_COLUMNS:]):
        text += f"  and {hidden:,} more; model.json lists those in use\n"
    return text + "".join(
        f"Left out {wording.literal(name)}: {why}.\n" for name, why in reading.left_out.items()
    )


def predictions(reading: Reading, model: Model) -> str:
    """For the first rows whose target is unknown."""
    if (batch := reading.unlabelled) is None:
        return ""
    scored, names = Scored.of_frame(model, batch), batch.frame.columns
    what = "class" if model.classes else "amount"
    lines = [f"{wording.counted(reading.unlabelled_rows, 'row')} with no {what}, not learned from:"]
    for index, prediction in enumerate(scored.predictions[:SHOWN_UNLABELLED]):
        cells = zip(names, batch.frame.row(index), strict=True)
        shown = wording.plain(
            ", ".join(as_text(cell) for name, cell in cells if name != model.target)
        )
        row = batch.locate(index).rpartition(", ")[2]
        line = f"  {row}: {shortened(shown)} → {wording.plain(prediction)}"
        if model.sum is None:
            line += f"  (rule {model.outcomes[scored.positions[0][index]].number})"
        lines.append(line)
    if (more := reading.unlabelled_rows - SHOWN_UNLABELLED) > 0:
        lines.append(f"  and {more:,} more; treecompile predict answers them all")
    return "\n".join(lines) + "\n"


def algorithm(model: Model, asked: LearnOptions) -> str:
    assert model.training is not None
    name, rows = model.training.algorithm, model.training.rows
    text = f"Learned with {name}"
    if asked.algorithm == "auto" and model.classes and (name == "id3" or rows >= ID3_BELOW_ROWS):
        text += f", which auto picks {'below' if name == 'id3' else 'from'} {ID3_BELOW_ROWS} rows"
    if model.positive is not None and (model.sum or model.leaves[0].chances):
        text += f", to rank the risk of {wording.literal(model.positive)}"
    return text + ".\n"
