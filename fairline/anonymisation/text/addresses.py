"""Finding street addresses by their shape."""

import re
from collections.abc import Iterator

from fairline.anonymisation.text.found import Found

STREET_TYPES = "street|road|avenue|lane|drive|boulevard|crescent|terrace|close|court|place|circuit|square|st|rd|ave"
_ADDRESS = re.compile(rf"\b\d{{1,5}} (?:[A-Z][a-z]+ ){{1,3}}(?i:{STREET_TYPES})\b")


def find_addresses(text: str) -> Iterator[Found]:
    return (Found(*match.span(), "address") for match in _ADDRESS.finditer(text))
