"""Template filters and tags."""

from django import template
from django.conf import settings
from django.forms import BaseForm
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import Truncator
from markdown_it import MarkdownIt

from fairline import phrases
from fairline.catalogue.licences import licence_url, terms_in_words
from fairline.catalogue.services.baselines import score_movement
from fairline.catalogue.services.images import collection_files
from fairline.catalogue.vocabularies import THEMES, languages
from fairline.provenance.vocabulary import TERMS
from fairline.toolkit.report import charts

register = template.Library()
register.filter(phrases.figure)
register.filter(phrases.percent)
register.filter(phrases.counted)
register.filter(phrases.moment)
register.filter(phrases.cost_in_words)
register.filter(charts.before_and_after)
register.filter(licence_url)
register.filter(collection_files)
register.filter(score_movement)
register.filter(terms_in_words)
register.filter(charts.histogram)
register.filter(charts.overlay)
register.filter(charts.gauge)


@register.filter
def meaning(label: str) -> str:
    return TERMS[label].definition if label in TERMS else ""


@register.simple_tag
def catalogue_title() -> str:
    return str(settings.CATALOGUE_TITLE)


@register.simple_tag
def sign_up_is_open() -> bool:
    return bool(settings.SIGN_UP == "open")


@register.simple_tag(takes_context=True)
def sign_in_url(context: template.RequestContext) -> str:
    """It leads back to this page, with its search or its filters."""
    request, form = context.request, reverse("account_login")
    here = request.get_full_path()
    return here if request.path == form else reverse("account_login", query={"next": here})


@register.simple_tag(takes_context=True)
def tab_link(context: template.Context, label: str, route: str, *arguments: str, name: str = "") -> SafeString:
    """It is marked when the page's `tab` is its name, which by default is its route's."""
    mark = SafeString(' aria-current="page"' if context.get("tab") == (name or route) else "")
    return format_html('<a href="{}"{}>{}</a>', reverse(route, args=arguments), mark, label)


@register.filter
def cell(value: object) -> str:
    return "–" if value is None else str(value)[:500]


# No raw HTML, and no pictures, which would come from other hosts.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


@register.filter
def markdown(text: str) -> SafeString:
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):  # the page has the higher ones
            token.tag = f"h{min(6, int(token.tag[1]) + 1)}"
        for inner in token.children or ():
            if inner.type == "link_open":
                inner.attrSet("rel", "nofollow ugc")
    return SafeString(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


@register.filter
def excerpt(text: str, length: int = 220) -> str:
    """The start of some Markdown, as plain text."""
    parts = [inner for token in _MARKDOWN.parse(text[: 3 * length]) for inner in (*(token.children or ()), token)]
    words = "".join(
        part.content if part.type in ("text", "code_inline") else " " * (part.block or "break" in part.type)
        for part in parts
    )
    return Truncator(" ".join(words.split())).chars(length) if len(words) > length else " ".join(words.split())


@register.filter
def theme(code: str) -> str:
    return THEMES[code]


@register.filter
def language(code: str) -> str:
    return languages()[code]


@register.filter
def shown(value: object) -> str:
    """A metadata value, for its history."""
    if isinstance(value, dict | list):
        return ", ".join(map(shown, value.values() if isinstance(value, dict) else value))
    return "" if value is None else str(value)


@register.filter
def without_colons(form: BaseForm) -> BaseForm:
    """For the forms of django-allauth, so that they look like ours."""
    form.label_suffix = ""
    return form
