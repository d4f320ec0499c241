"""Template filters and tags."""

from django import template
from django.conf import settings

from fairline import phrases
from fairline.catalogue.licences import licence_url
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
register.filter(charts.histogram)
register.filter(charts.overlay)
register.filter(charts.gauge)


@register.filter
def meaning(label: str) -> str:
    return TERMS[label].definition if label in TERMS else ""


@register.simple_tag
def catalogue_title() -> str:
    return str(settings.CATALOGUE_TITLE)


@register.filter
def cell(value: object) -> str:
    return "–" if value is None else str(value)[:500]
