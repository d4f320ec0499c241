"""A profile as HTML: a file of its own from the command line, and the same markup inside the catalogue's page."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from fairline import phrases
from fairline.plain import Json
from fairline.quality.measures import DESCRIPTIONS
from fairline.toolkit.report import charts

_FOLDER = Path(__file__).parent


@cache
def _environment() -> Environment:
    environment = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True, undefined=StrictUndefined)
    environment.filters |= {name: getattr(phrases, name) for name in ("counted", "figure", "moment", "percent")}
    environment.globals |= {"charts": charts, "measures": DESCRIPTIONS}
    return environment


def report_fragment(profile: Json) -> Markup:
    return Markup(_environment().get_template("report.html").render(profile))


def report_page(profile: Json, title: str) -> str:
    """Self-contained: no scripts, and nothing to fetch."""
    style = Markup((_FOLDER / "static/base.css").read_text(encoding="utf-8"))
    return _environment().get_template("page.html").render(title=title, style=style, report=report_fragment(profile))
