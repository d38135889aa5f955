"""Runs rule text, or a saved model, by loading it."""

from typing import NamedTuple

import numpy as np

from treecompile.frontends.ruletext import parse_rules
from treecompile.ir import Model
from treecompile.ir.errors import TreecompileError
from treecompile.ir.from_json import from_json
from treecompile.scoring.scorer import Scored
from treecompile.targets.registry import JSON, Target
from treecompile.verify.checks import ROUNDING, DoesNotRun, Given, Reply, Wrong
from treecompile.verify.rows import Sample, answers_of


class LoadedModel(NamedTuple):
    model: Model

    @classmethod
    def of(cls, target: Target, text: str, original: Model) -> "LoadedModel":
        loaded = (from_json if target is JSON else parse_rules)(text)[0]
        # An equal model need not be kept, nor have its tables built again.
        return cls(original if loaded == original else loaded)

    def replies(self, sample: Sample) -> list[Reply]:
        try:
            is_same = self.model is sample.model
            scored = sample.scored if is_same else Scored.of_frame(self.model, sample.batch)
        except TreecompileError as error:
            raise DoesNotRun(str(error)) from None
        if self.model.rule_names != sample.model.rule_names:
            raise DoesNotRun("its rules have other names than the model's")
        answers = answers_of(scored)
        replies: list[Reply] = [Given(*answer) for answer in answers]
        if self.model.classes and self.model.classes == sample.model.classes:
            # Rule text has no counts. Its shares are then NaN, which differs from nothing.
            apart = abs(scored.shares - sample.scored.shares) > ROUNDING
            for row in np.flatnonzero(apart.any(axis=1)):
                if answers[row] == sample.answers[row]:
                    replies[row] = Wrong(f"the class shares {scored.shares[row].tolist()}")
        return replies
