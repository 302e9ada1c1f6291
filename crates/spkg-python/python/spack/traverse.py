"""Walks over a graph of concrete specs."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar, Union

ALL_TYPES = ("build", "link", "run", "test")

DepTypes = Union[str, Iterable[str]]
Node = TypeVar("Node")
Children = Callable[[Node], list[Node]]


def type_names(deptype: DepTypes) -> tuple[str, ...]:
    """Reads `"all"`, one type's name, or several."""
    if deptype == "all" or deptype is all:
        return ALL_TYPES
    return (deptype,) if isinstance(deptype, str) else tuple(deptype)


def depth_first(
    root: Node, children: Children[Node], *, parents_first: bool
) -> Iterator[tuple[int, Node]]:
    """Each node once, with the depth at which it was first met."""
    seen = set()

    def visit(node: Node, depth: int) -> Iterator[tuple[int, Node]]:
        seen.add(node)
        if parents_first:
            yield depth, node
        for child in children(node):
            if child not in seen:
                yield from visit(child, depth + 1)
        if not parents_first:
            yield depth, node

    return visit(root, 0)


def breadth_first(root: Node, children: Children[Node]) -> Iterator[tuple[int, Node]]:
    """Each node once, with its distance from the root."""
    seen = {root}
    queue = deque([(0, root)])
    while queue:
        depth, node = queue.popleft()
        yield depth, node
        unseen = [child for child in dict.fromkeys(children(node)) if child not in seen]
        seen.update(unseen)
        queue.extend((depth + 1, child) for child in unseen)


def topological(roots: Iterable[Node], children: Children[Node]) -> list[Node]:
    """Each node once, as soon as all its parents have come. Search paths follow this order."""
    roots = list(dict.fromkeys(roots))
    nodes = {node for root in roots for _, node in breadth_first(root, children)}
    waiting = Counter(child for node in nodes for child in children(node))
    order = [root for root in roots if not waiting[root]]
    for node in order:
        for child in children(node):
            waiting[child] -= 1
            if not waiting[child]:
                order.append(child)
    return order
