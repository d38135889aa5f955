"""Reads the rows of a source whose true class or amount is known."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.common.options import ReadOptions
from treecompile.data.batch import Batch, Source
from treecompile.data.matching import AmountMatcher, LabelMatcher, Matcher
from treecompile.data.typed import Examples
from treecompile.ir import Label, Model


def target_matcher(
    model: Model, source: Source, options: ReadOptions, target: str
) -> LabelMatcher | AmountMatcher:
    if model.classes:
        return LabelMatcher(model, source, options, target)
    return AmountMatcher(source, options, target)


def is_known(model: Model, truth: NDArray[Any]) -> NDArray[np.bool_]:
    """Of what the model's `target_matcher` has read."""
    return truth >= 0 if model.classes else ~np.isnan(truth)


class KnownRows:
    """Reads a source as a model's inputs and its target."""

    def __init__(
        self,
        model: Model,
        source: Source,
        options: ReadOptions,
        target: str | None = None,
        on_skipped: Callable[[Batch], None] | None = None,
    ) -> None:
        self._model, self._source, self._on_skipped = model, source, on_skipped
        self.inputs = Matcher(model.tested_columns, source, options)
        self.target = target_matcher(model, source, options, target or model.target)
        self._skipped = 0

    def __iter__(self) -> Iterator[tuple[Batch, Examples]]:
        for batch in self._source.batches:
            truth = self.target.read(batch)
            known = is_known(self._model, truth)
            self._skipped += int(np.count_nonzero(~known))
            if self._on_skipped and not known.all():
                self._on_skipped(batch.keep(~known))
            batch, truth = batch.keep(known), truth[known]
            inputs, name = self.inputs.read(batch), self.target.name
            if self._model.classes:
                yield batch, Examples(inputs, name, self.classes, truth.astype(np.intp))
            else:
                labels = np.zeros(len(truth), dtype=np.intp)
                yield batch, Examples(inputs, name, (), labels, amounts=truth.astype(np.float64))

    @property
    def classes(self) -> tuple[Label, ...]:
        """The model's, then any others that the rows have had so far."""
        return tuple(self.target.classes) if isinstance(self.target, LabelMatcher) else ()

    @property
    def notes(self) -> list[str]:
        notes = self.inputs.notes
        if self._skipped:
            what = "class" if self._model.classes else "amount"
            notes.append(f"Rows with no {what} were left out: {self._skipped:,}.")
        if others := self.classes[len(self._model.classes) :]:
            notes.append(
                f"The model does not know some classes of these rows, such as {others[0]!r}."
            )
        return notes
