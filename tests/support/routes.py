import re

from django.urls import URLResolver, get_resolver


def named_routes(patterns=None, prefix=""):
    """Each route's name, its pattern from the root, and its view."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from named_routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield pattern.name, f"/{prefix}{pattern.pattern}", pattern.callback


def address_of(route, values):
    """`values` fills the route's parameters; any other becomes 1. Of a regular expression's choices, the first."""
    path = re.sub(r"\(\?P<(\w+)>(\w*)[^)]*\)", lambda part: values.get(part[1], part[2] or "1"), route)
    return re.sub(r"<\w+:(\w+)>", lambda part: str(values.get(part[1], 1)), re.sub(r"[\^$\\]|/\?(?=\$)", "", path))
