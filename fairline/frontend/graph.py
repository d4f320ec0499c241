"""Laying out a dataset's lineage: a column for each dataset, and time running down the page."""

from dataclasses import dataclass

from django.db.models import Q

from fairline.catalogue.access import Visitor
from fairline.catalogue.lookups import links_for
from fairline.catalogue.models import Dataset, Link, Version

NODE_WIDTH, NODE_HEIGHT = 190, 42
_COLUMN, _ROW, _MARGIN = 270, 76, 16
_GENERATIONS = 3
_MOST_LINKS = 30
_OWN_VERSIONS = 15


@dataclass
class Node:
    version: Version
    own: bool
    x: int
    y: int


@dataclass
class Arrow:
    path: str
    label: str
    kind: str
    x: int
    y: int


@dataclass
class Graph:
    nodes: list[Node]
    arrows: list[Arrow]
    links: list[Link]
    width: int
    height: int


def lineage_graph(user: Visitor, dataset: Dataset) -> Graph:
    links = _related_links(user, dataset)
    ends = [version for link in links for version in (link.parent, link.child)]
    versions = sorted({*dataset.versions.select_related("dataset")[:_OWN_VERSIONS], *ends}, key=lambda one: one.pk)
    columns = list(dict.fromkeys(version.dataset_id for version in versions))
    nodes = {
        version.pk: Node(
            version,
            version.dataset_id == dataset.pk,
            _MARGIN + _COLUMN * columns.index(version.dataset_id),
            _MARGIN + _ROW * row,
        )
        for row, version in enumerate(versions)
    }
    arrows = [_across(nodes[link.parent_id], nodes[link.child_id], link) for link in links]
    arrows += [
        _down(nodes[v.previous_id], nodes[v.pk])
        for v in versions
        if v.previous_id in nodes and v.relation != "unrelated"
    ]
    return Graph(list(nodes.values()), arrows, links, _COLUMN * len(columns), _MARGIN + _ROW * len(versions))


def _related_links(user: Visitor, dataset: Dataset) -> list[Link]:
    """Ancestors and descendants, some generations each way."""
    found: dict[int, Link] = {}
    above, below = {dataset.pk}, {dataset.pk}
    for _ in range(_GENERATIONS):
        links = list(
            links_for(user)
            .filter(Q(child__dataset__in=above) | Q(parent__dataset__in=below))
            .order_by("-pk")[:_MOST_LINKS]
        )
        above = {link.parent.dataset_id for link in links if link.child.dataset_id in above}
        below = {link.child.dataset_id for link in links if link.parent.dataset_id in below}
        found |= {link.pk: link for link in links}
    return list(found.values())[:_MOST_LINKS]


def _down(old: Node, new: Node) -> Arrow:
    x = old.x + NODE_WIDTH // 2
    return Arrow(f"M{x} {old.y + NODE_HEIGHT}V{new.y}", new.version.relation, "", x + 8, new.y - 13)


def _across(parent: Node, child: Node, link: Link) -> Arrow:
    rightwards = child.x > parent.x
    start, end = parent.x + NODE_WIDTH * rightwards, child.x + NODE_WIDTH * (not rightwards)
    top, bottom, middle = parent.y + NODE_HEIGHT // 2, child.y + NODE_HEIGHT // 2, (start + end) // 2
    label = {"rows": "union", "columns": "join"}.get(link.part, link.relation)
    return Arrow(
        f"M{start} {top}C{middle} {top} {middle} {bottom} {end} {bottom}",
        label,
        link.state,
        middle + 6,
        (top + bottom) // 2,
    )
