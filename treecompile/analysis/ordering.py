"""Rewrites a tree as a shorter first-match list, with the same predictions and stated chances."""

from collections import Counter
from collections.abc import Iterator

from treecompile.analysis.mask_tree import MaskTree
from treecompile.analysis.separation import as_tree
from treecompile.analysis.space import Box, Space
from treecompile.ir import Leaf, Member, Model, Range, Rule, RuleList
from treecompile.ir.conditions import following_stand_in
from treecompile.ir.errors import OptionError


def ordered(model: Model) -> Model:
    """Its rules are new ones, so they have new numbers and no counts. A list stays as it is."""
    if model.sum is not None:
        raise OptionError("--ordered rewrites one tree, and this model is a sum.")
    if (shape := as_tree(model)) is None:
        return model
    if model.rule_names:
        raise OptionError("--ordered makes new rules, which would lose these rules' names.")
    space = Space.of(model)
    tree = MaskTree(space, shape, len(model.leaves) - 1)
    boxes = dict(tree.leaves({}))
    leaves = {node: model.leaves[tree.positions[node]] for node in boxes}
    sizes = Counter[Leaf]()
    for leaf in leaves.values():
        sizes[leaf.without_figures()] += 1 if leaf.rows is None else leaf.rows
    commonest = min(sizes, key=lambda leaf: (-sizes[leaf], leaf.prediction))
    results = {node: leaf.without_figures() for node, leaf in leaves.items()}
    listed = _listed(space, tree, boxes, results, commonest)
    if model.default and len(listed.leaves) > len(model.leaves):
        # The tree's default serves many splits, and each took a rule of its own.
        listed = _listed(space, tree, boxes, results, model.default.without_figures())
    return model.with_logic(listed.logic, listed.default)


def _listed(
    space: Space, tree: MaskTree, boxes: dict[int, Box], results: dict[int, Leaf], default: Leaf
) -> Member:
    rules: list[Rule] = []
    decided: set[int] = set()

    def reached_by(box: Box, result: Leaf) -> list[int] | None:
        """The leaves that a box holds whole; None if it would change a row's result."""
        held = []
        for node, part in tree.leaves(box):
            if node not in decided and results[node] != result:
                return None
            if part == boxes[node]:
                held.append(node)
        return held

    for node in sorted(boxes, key=lambda node: len(boxes[node])):
        result, box = results[node], boxes[node]
        if result == default or node in decided:
            continue
        decided.add(node)
        for name in list(box):
            for wider in _widenings(space, box, name):
                if wider and (held := reached_by(wider, result)) is not None:
                    box = wider
                    decided.update(held)
                    break
        conditions = space.conditions(box)
        if not conditions:  # no row has any other result
            return Member(RuleList(tuple(rules)), result)
        rules.append(Rule(len(rules) + 1, conditions, result))
    return Member(RuleList(tuple(rules)), default)


def _widenings(space: Space, box: Box, name: str) -> Iterator[Box]:
    """The box without its test of a column, and without either bound of it."""
    yield {other: mask for other, mask in box.items() if other != name}
    condition = space.condition(name, box[name])
    if isinstance(condition, Range) and len(condition.cuts) == 2 and not condition.lowest:
        low, high = condition.cuts
        for bound in (Range.at_most(name, high), Range.above(name, low)):
            wider = following_stand_in(bound.with_missing(condition.missing), space.columns[name])
            yield {**box, name: space.mask(wider)}
