"""Recovers the tree in a list of rules: splits that no rule straddles.

Rules printed from a tree separate completely, so that nothing is left to search.
"""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from treecompile.analysis.space import Box, Region, Space
from treecompile.ir import Branch, Model, Node, RuleList, Split, Tree
from treecompile.ir.memo import once_per_model


class Group(NamedTuple):
    """A box that cannot be separated further, and the rules that reach into it."""

    box: Box
    regions: Sequence[Region]
    followers: Sequence[Region] = ()
    """Another model's rules, which follow the splits without a say in them."""


class Fork(NamedTuple):
    column: str
    masks: list[int]


def separate(space: Space, whole: Group) -> Iterator[Fork | Group]:
    """The tree in preorder. Its groups divide `whole.box` among them."""
    stack = [whole]
    while stack:
        group = stack.pop()
        for name in group.regions[0].box if group.regions else ():
            own = group.box.get(name) or space.everything[name]
            if parts := _parts(name, own, group.regions):
                yield Fork(name, list(parts))
                stack.extend(
                    Group(
                        {**group.box, name: mask},
                        regions,
                        [
                            follower
                            for follower in group.followers
                            if follower.box.get(name, mask) & mask
                        ],
                    )
                    for mask, regions in reversed(parts.items())
                )
                break
        else:
            yield group


def groups(space: Space, whole: Group) -> Iterator[Group]:
    return (node for node in separate(space, whole) if isinstance(node, Group))


def _parts(name: str, own: int, regions: Sequence[Region]) -> dict[int, list[Region]] | None:
    """The rules in clusters whose masks in this column touch, and last what none of them holds."""
    by_mask: dict[int, list[Region]] = {}
    for region in regions:
        if (mask := region.box.get(name, own) & own) == own:
            return None
        by_mask.setdefault(mask, []).append(region)
    parts: dict[int, list[Region]] = {}
    covered = 0
    for mask, members in by_mask.items():
        if mask & covered:
            for other in [other for other in parts if other & mask]:
                mask |= other
                members = parts.pop(other) + members
        parts[mask] = members
        covered |= mask
    in_order = [(mask, sorted(members, key=itemgetter(0))) for mask, members in parts.items()]
    ordered = dict(sorted(in_order, key=lambda part: part[1][0].position))
    if covered != own:
        ordered[own ^ covered] = []
    return ordered if len(ordered) > 1 else None


class Shape(NamedTuple):
    """A model as a tree. A row that meets no branch of a split takes the model's last rule."""

    tree: Tree
    positions: dict[int, int]
    """Leaf node → its rule's position."""


def as_tree(model: Model) -> Shape | None:
    """A tree as it is; a list of rules that do not overlap, as the tree that they make."""
    if isinstance(model.logic, Tree):
        return Shape(model.logic, model.logic.leaf_positions())
    if not model.logic.disjoint or any(rule.choices for rule in model.logic.rules):
        return None
    return _recovered_tree(model)


@once_per_model
def _recovered_tree(model: Model) -> Shape | None:
    assert isinstance(model.logic, RuleList)
    space = Space.of(model)
    regions = space.regions(rule.cases for rule in model.logic.rules)
    nodes: list[Node] = []
    positions: dict[int, int] = {}
    branches: dict[int, list[Branch]] = {}
    pending: list[tuple[int, str, int]] = []
    for node in separate(space, Group({}, regions)):
        if isinstance(node, Group) and len(node.regions) > 1:
            return None
        parent = pending.pop() if pending else None
        if isinstance(node, Group) and parent and not node.regions:
            continue
        if parent:
            branches[parent[0]].append(Branch(space.condition(*parent[1:]), len(nodes)))
        if isinstance(node, Fork):
            branches[len(nodes)] = []
            pending += [(len(nodes), node.column, mask) for mask in reversed(node.masks)]
        else:
            positions[len(nodes)] = (
                node.regions[0].position if node.regions else len(model.leaves) - 1
            )
        nodes.append(model.leaves[positions.get(len(nodes), 0)])
    for index, its_branches in branches.items():
        nodes[index] = Split(tuple(its_branches))
    return Shape(Tree(tuple(nodes)), positions)
