import json
from collections.abc import Callable
from typing import Annotated, Any

from typer import Exit, Option

from treecompile.cli import console
from treecompile.cli.option_groups import DataArgument, ModelArgument, NamesOption
from treecompile.common.options import ReadOptions
from treecompile.ir.errors import OptionError
from treecompile.lowering import wording

_WIDEST_MATRIX = 40
_MOST_ALARMS = 20
_NO_COUNTS = "The model has no counts of earlier rows. Give it some: build MODEL --data DATA."


def run(
    model: ModelArgument,
    data: DataArgument,
    *,
    target: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The column of true answers. Default: the model's."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    fail_on_drift: Annotated[
        bool, Option("--fail-on-drift", help="Exit 1 if anything has moved beyond chance.")
    ] = False,
    names: NamesOption = None,
    reading: ReadOptions,
) -> None:
    """Measure a model on new rows, and say whether they have drifted from the old ones.

    The rows need not have the true answers.

    Example: treecompile evaluate model.json last_month.csv
    """
    from treecompile.scoring.drift import has_baseline
    from treecompile.scoring.watching import watch

    loaded = console.open_model(model, reading.encoding, names)
    if fail_on_drift and not has_baseline(loaded):
        raise OptionError(f"--fail-on-drift has nothing to compare with. {_NO_COUNTS}")
    figures = watch(loaded, data, reading, target)
    console.notes(figures["notes"])
    console.result(
        json.dumps(figures, indent=2, ensure_ascii=False) + "\n" if as_json else _text(figures)
    )
    if fail_on_drift and figures["drift"]["alarms"]:
        raise Exit(1)


_COUNT = "{:,}".format
_SHOWN: dict[str, tuple[str, Callable[[Any], str]]] = {
    "class": ("class", wording.plain),
    "rule": ("rule", str),
    "name": ("name", wording.plain),
    "scores": ("score", lambda ends: " to ".join(f"{end:.6g}" for end in dict.fromkeys(ends))),
    "rows": ("rows", _COUNT),
    "share": ("share", wording.percent),
    "share_before": ("before", wording.percent),
    "column": ("column", wording.plain),
    "gaps": ("gaps", _COUNT),
    "unknown": ("unknown values", _COUNT),
    "values": ("", lambda values: ", ".join(map(wording.literal, values))),
    "right": ("right", _COUNT),
    "accuracy": ("accuracy", wording.percent),
    "precision": ("precision", wording.percent),
    "recall": ("recall", wording.percent),
    "chance": ("stated chance", wording.percent),
    "rate": ("found", wording.percent),
    "hit_rate_before": ("before", wording.percent),
    "lift": ("lift", "{:.2f}".format),
    "mean": ("true mean", wording.amount),
    "mean_absolute_error": ("error", wording.amount),
    "text": ("", str),
}
"""A figure's name → its heading, and how to write it."""


def _text(figures: dict[str, Any]) -> str:
    lines = [
        *figures["summary"],
        *([f"Warning: {figures['warning']}"] if figures["warning"] else []),
    ]
    parts = ["".join(f"{line}\n" for line in lines), _drift(figures["drift"])]
    if 0 < len(figures.get("classes", ())) <= _WIDEST_MATRIX:
        parts.append(_matrix(figures))
    hidden = {"class", "right", "accuracy"} if "positive" in figures else {"class"}
    if figures["drift"]["baseline_rows"] is None:
        hidden.add("share_before")
    if figures["drift"]["baseline_rows"] is None or "accuracy" not in figures:
        hidden.add("hit_rate_before")
    for key, heading, left_out in (
        ("per_class", "By class", set[str]()),
        ("calibration", "By score, from the riskiest rows down", set()),
        ("per_rule", "By rule", hidden),
    ):
        if entries := figures.get(key):
            parts.append(f"{heading}:\n{_table(entries, left_out)}")
    if columns := figures["drift"]["per_column"]:
        parts.append(f"Empty and unknown cells:\n{_table(columns, set())}")
    return "\n".join(filter(None, parts))


def _drift(drift: dict[str, Any]) -> str:
    if drift["baseline_rows"] is None:
        return f"Drift is not measured. {_NO_COUNTS}\n"
    alarms = drift["alarms"]
    found = wording.counted(len(alarms), "figure has", "figures have") if alarms else "nothing has"
    lines = [
        f"Drift: {found} moved beyond chance, in {wording.counted(drift['rows'], 'row')} "
        f"against {drift['baseline_rows']:,} before.",
        *(f"  {alarm['text']}" for alarm in alarms[:_MOST_ALARMS]),
    ]
    if len(alarms) > _MOST_ALARMS:
        lines.append(f"  --json lists the other {len(alarms) - _MOST_ALARMS:,}.")
    if drift["stability_index"] is not None:
        lines.append(
            f"Stability index: {drift['stability_index']:.3f}, where chance alone gives about "
            f"{drift['index_by_chance']:.3f}."
        )
    return "".join(f"{line}\n" for line in lines)


def _table(entries: list[dict[str, Any]], left_out: set[str]) -> str:
    shown = {key: own for key, own in _SHOWN.items() if key in entries[0] and key not in left_out}
    rows = [
        ["-" if entry[key] is None else write(entry[key]) for key, (_, write) in shown.items()]
        for entry in entries
    ]
    align = "".join(
        "<" if key in ("class", "name", "text", "column", "values") else ">" for key in shown
    )
    return wording.table([[heading for heading, _ in shown.values()], *rows], align)


def _matrix(figures: dict[str, Any]) -> str:
    across = down = [wording.plain(label) for label in figures["classes"]]
    if sum(map(len, across)) > 60:
        down = [f"{number} {name}" for number, name in enumerate(across, 1)]
        across = [str(number) for number in range(1, len(down) + 1)]
    matrix = [
        [name, *map(_COUNT, row)] for name, row in zip(down, figures["confusion"], strict=True)
    ]
    heading = "Confusion matrix, with the true class down and the prediction across:\n"
    return heading + wording.table([["", *across], *matrix], "<>")
