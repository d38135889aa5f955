"""What the report says first: what the model decides, and whether it is of any use."""

from typing import NamedTuple

from treecompile.ir import Assessment, Model
from treecompile.lowering import verdict, wording
from treecompile.lowering.counted import counted_assessment, interval
from treecompile.lowering.wording import literal, percent

_MOST_NAMED = 6
_FEW_CASES = 100


class Tile(NamedTuple):
    figure: str
    meaning: str


class Verdict(NamedTuple):
    decides: str
    figures: Assessment | None = None
    held_out: bool = False
    """Whether the figures are of rows that the learner did not see."""
    sentences: tuple[str, ...] = ()
    tiles: tuple[Tile, ...] = ()
    warning: str | None = None
    rough: bool = False


def verdict_of(model: Model) -> Verdict:
    held_out = model.training.assessment if model.training else None
    figures = held_out or counted_assessment(model)
    if figures is None:
        return Verdict(_decides(model))
    cases = figures.rows
    if model.positive is not None and figures.confusion:
        cases = figures.per_class[model.class_index[model.positive]].rows
    return Verdict(
        _decides(model),
        figures,
        held_out is not None,
        _sentences(model, figures),
        _tiles(model, figures) if held_out else (),
        _warning(model, figures),
        cases < _FEW_CASES,
    )


def _decides(model: Model) -> str:
    target = wording.plain(model.target)
    if not model.classes:
        job = f"It estimates {target}"
    elif len(model.classes) > _MOST_NAMED:
        job = f"It decides {target}, among {len(model.classes):,} classes"
    else:
        choices = wording.series(list(map(literal, model.classes)), "or")
        job = f"It decides whether {target} is {choices}"
    names = [wording.plain(column.name) for column in model.tested_columns]
    if not names:
        return f"{job}. It tests no column, so every row gets the same answer."
    inputs = wording.series(names) if len(names) <= _MOST_NAMED else f"{len(names):,} columns"
    if model.positive is None:
        return f"{job}, from {inputs}."
    return (
        f"{job}, from {inputs}. It flags the rows most at risk of being {literal(model.positive)}."
    )


def _sentences(model: Model, figures: Assessment) -> tuple[str, ...]:
    if not figures.confusion:
        return tuple(verdict.verdict(model, figures))
    per_class = figures.per_class
    present = [index for index, own in enumerate(per_class) if own.rows]
    commonest = model.classes[max(present, key=lambda index: per_class[index].rows)]
    comparison = _against_guessing(figures, literal(commonest))
    if model.positive is not None:
        missed = (
            "" if commonest == model.positive else f" but finds no {literal(model.positive)} row"
        )
        return (*verdict.of_risk(model, figures), f"{comparison}{missed}.")
    if len(model.classes) == 2:
        opening, at = "It finds", min(present, key=lambda index: per_class[index].rows)
    else:
        opening, at = (
            "At its weakest, it finds",
            min(present, key=lambda index: per_class[index].recall or 0),
        )
    found, rows = figures.confusion[at][at], per_class[at].rows
    cases = wording.counted(rows, f"{literal(model.classes[at])} row")
    return f"{comparison}.", f"{opening} {found:,} of the {cases} ({percent(found / rows)})."


def _against_guessing(figures: Assessment, commonest: str) -> str:
    gain = figures.accuracy - figures.baseline
    points = percent(abs(gain)).removesuffix("%")
    points += " point" if points == "1" else " points"
    how = f"{points} {'better' if gain > 0 else 'worse'} than" if gain else "the same as"
    return (
        f"It is right on {percent(figures.accuracy)} of rows: {how} always answering {commonest}, "
        f"which is right on {percent(figures.baseline)}"
    )


def _tiles(model: Model, figures: Assessment) -> tuple[Tile, ...]:
    tiles = []
    if errors := figures.errors:
        tiles += [
            Tile(wording.amount(errors.mean_error), "typical error on unseen rows"),
            Tile(wording.amount(errors.baseline_error), "by always guessing the average"),
        ]
        if errors.r_squared is not None:
            tiles.append(Tile(f"{errors.r_squared:.3f}", "R², where 1 is perfect"))
    elif figures.confusion and model.positive is not None:
        own, label = figures.per_class[model.class_index[model.positive]], literal(model.positive)
        shares = {
            "of rows are flagged": own.predicted / figures.rows,
            f"of {label} rows are found": own.recall,
            f"of flags are right; {percent(own.rows / figures.rows)} by guessing": own.precision,
        }
        tiles += [Tile(percent(share), text) for text, share in shares.items() if share is not None]
    elif figures.confusion:
        low, high = map(percent, interval(figures.accuracy, figures.rows))
        tiles += [
            Tile(
                percent(figures.accuracy), f"right on unseen rows (95% interval: {low} to {high})"
            ),
            Tile(percent(figures.baseline), "by always giving the commonest class"),
        ]
    if figures.ranking and model.positive is not None:
        tiles.append(Tile(f"{figures.ranking.auc:.3f}", "AUC; 0.5 by guessing"))
    return tuple(tiles)


def _warning(model: Model, figures: Assessment) -> str | None:
    if model.positive is None or figures.ranking:
        return verdict.warning(figures)
    # Flagging a rare class costs accuracy by design, so the flags themselves are judged.
    own = figures.per_class[model.class_index[model.positive]]
    if (own.precision or 0) > own.rows / figures.rows:
        return None
    return "The model's flags are no better than guessing."
