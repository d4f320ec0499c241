"""HTML as plain Markdown."""

import re
from collections.abc import Callable

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

# One for all, since it remembers how to convert each tag.
_CONVERTER = MarkdownConverter(heading_style="ATX", strip=["img", "video"])


def as_markdown(html: str, checked: Callable[[object], str]) -> str:
    """A link stays only if `checked` gives an address for it."""
    soup = BeautifulSoup(html, "html.parser")
    for link in soup.find_all("a") if "href" in html.lower() else ():
        link["href"] = checked(link.get("href"))
    return re.sub(r"\n{3,}", "\n\n", _CONVERTER.convert_soup(soup))
