"""Measured figures, in the sentences that a decision maker asks for."""

from treecompile.ir import Assessment, Model
from treecompile.ir.figures import Errors, Ranking
from treecompile.lowering import wording
from treecompile.lowering.counted import Z_95


def verdict(model: Model, figures: Assessment) -> list[str]:
    """The headline first."""
    if figures.errors:
        return _of_amounts(figures.errors)
    sentences = of_risk(model, figures)
    if figures.confusion:
        sentences.append(
            f"Accuracy: {wording.percent(figures.accuracy)} on "
            f"{wording.counted(figures.rows, 'row')}. Baseline, by always giving the commonest "
            f"class: {wording.percent(figures.baseline)}."
        )
    return sentences


def of_risk(model: Model, figures: Assessment) -> list[str]:
    """What it flags and how well it ranks, where those are known."""
    sentences = []
    if figures.confusion and model.positive is not None:
        sentences.append(flagging(model, figures))
    if figures.ranking:
        margin = Z_95 * figures.ranking.standard_error
        sentences.append(
            f"AUC: {figures.ranking.auc:.3f} ± {margin:.3f} (95% interval; guessing gets 0.5)."
        )
    return sentences


def flagging(model: Model, figures: Assessment) -> str:
    assert model.positive is not None
    own = figures.per_class[model.class_index[model.positive]]
    positive = wording.literal(model.positive)
    if own.precision is None:
        return f"Flags no row as {positive}."
    parts = [f"Flags {wording.percent(own.predicted / figures.rows)} of rows"]
    if own.recall is not None:
        parts.append(f"finds {wording.percent(own.recall)} of the {positive} rows")
    return f"{', '.join(parts)}, and is right {wording.one_time_in(own.precision)} when it flags."


def warning(figures: Assessment) -> str | None:
    """Where the figures do not show that the model is of any use."""
    if figures.errors:
        useful = figures.errors.r_squared is None or figures.errors.r_squared > 0
        return None if useful else "The model is no better than always guessing the average."
    if figures.ranking:
        if not _ranks(figures.ranking):
            return "The model ranks rows no better than guessing, as far as these rows show."
    elif figures.accuracy <= figures.baseline < 1:
        return (
            "The model is no better than guessing: always giving the commonest class does as well."
        )
    return None


def _ranks(ranking: Ranking) -> bool:
    return ranking.auc - Z_95 * ranking.standard_error > 0.5


def _of_amounts(errors: Errors) -> list[str]:
    sentences = [
        f"Mean absolute error: {wording.amount(errors.mean_error)} on "
        f"{wording.counted(errors.rows, 'row')}. Baseline, by always guessing the average: "
        f"{wording.amount(errors.baseline_error)}."
    ]
    if errors.r_squared is not None:
        sentences.append(f"R²: {errors.r_squared:.3f}.")
    return sentences


def on_unseen_rows(model: Model) -> str:
    """All that was measured of a model's learner, as lines. Empty if nothing was."""
    if not (model.training and (figures := model.training.assessment)):
        return ""
    return in_lines(f"On rows that the learner did not see ({figures.method}):", model, figures)


def in_lines(heading: str, model: Model, figures: Assessment) -> str:
    sentences = verdict(model, figures)
    if problem := warning(figures):
        sentences.append(f"Warning: {problem}")
    return "".join(f"{line}\n" for line in (heading, *(f"  {each}" for each in sentences)))
