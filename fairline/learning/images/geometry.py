"""Moving boxes with their pixels."""

from collections.abc import Callable, Sequence

from fairline.learning.images.collection import Box, Point

_OVERHANG = 0.01  # labelling tools often end a pixel or two past the edge

# Where a point goes under each EXIF orientation. They are also all the flips and quarter turns.
ORIENTATIONS: dict[int, Callable[[float, float], Point]] = {
    1: lambda x, y: (x, y),
    2: lambda x, y: (1 - x, y),
    3: lambda x, y: (1 - x, 1 - y),
    4: lambda x, y: (x, 1 - y),
    5: lambda x, y: (y, x),
    6: lambda x, y: (1 - y, x),
    7: lambda x, y: (1 - y, 1 - x),
    8: lambda x, y: (y, 1 - x),
}


def moved(box: Box, move: Callable[[float, float], Point]) -> Box:
    outlines = [[move(*point) for point in outline] for outline in box.outlines]
    return around(box.label, [move(box.left, box.top), move(box.right, box.bottom)], outlines)


def around(label: str, points: Sequence[Point], outlines: list[list[Point]]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(label, min(xs), min(ys), max(xs), max(ys), outlines)


def points_of(numbers: Sequence[float]) -> list[Point]:
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def checked(box: Box) -> Box:
    """Raises ValueError, with the reason, for a box that cannot be right."""
    values = [*box.edges, *(value for outline in box.outlines for point in outline for value in point)]
    if not all(-_OVERHANG <= value <= 1 + _OVERHANG for value in values):
        raise ValueError("the box is not inside the picture")
    inside = moved(box, lambda x, y: (min(1, max(0, x)), min(1, max(0, y))))
    if box.right <= box.left or box.bottom <= box.top or inside.left == inside.right or inside.top == inside.bottom:
        raise ValueError("the box has no area")
    return inside
