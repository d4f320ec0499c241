"""A dataset's history: as a page, as an Atom feed, and withdrawing from it."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.views.decorators.http import require_POST, require_safe

from fairline.catalogue.access import find_dataset
from fairline.catalogue.links import absolute, link
from fairline.catalogue.lookups import visible_comparison
from fairline.catalogue.models import Version
from fairline.catalogue.services.withdrawal import withdraw_version
from fairline.frontend.views.common import about, page_of, signed_in
from fairline.provenance.rdf import fit_for_xml

_ENTRIES = 50


@require_safe
def history(request: HttpRequest, slug: str) -> HttpResponse:
    dataset = find_dataset(request.user, slug)
    page = page_of(request, dataset.versions.select_related("previous", "comparison").defer("comparison__files"))
    entries = [(version, visible_comparison(version)) for version in page]
    return render(request, "frontend/history.html", about(dataset, "versions") | {"page": page, "entries": entries})


@require_safe
def atom(request: HttpRequest, slug: str) -> HttpResponse:
    dataset = find_dataset(request.user, slug)
    title, publisher = fit_for_xml(dataset.title), fit_for_xml(dataset.organisation.name)
    feed = Atom1Feed(title, link("dataset", slug), "", author_name=publisher, feed_url=link("atom", slug))
    for version in dataset.versions.select_related("comparison").defer("comparison__files")[:_ENTRIES]:
        address, summary = absolute(version.get_absolute_url()), escape(fit_for_xml(_news_of(version)))
        dates = {"pubdate": version.released, "updateddate": version.ended or version.released}
        feed.add_item(f"{title} {version.number}", address, summary, unique_id=address, **dates)  # type: ignore[arg-type]
    return HttpResponse(feed.writeString("utf-8"), feed.content_type)


def _news_of(version: Version) -> str:
    if version.state != Version.State.RELEASED:
        return f"{version.state.capitalize()}. {version.withdrawn_because}".strip()
    comparison = visible_comparison(version)
    labels = f"{version.relation.capitalize()}, {version.bump}." if version.relation else "A new version."
    return f"{labels} {comparison.summary if comparison else ''}".strip()


@require_POST
@login_required
def withdraw(request: HttpRequest, slug: str, number: str) -> HttpResponse:
    withdraw_version(signed_in(request), slug, number, request.POST.get("reason", "").replace("\x00", "")[:2000])
    return redirect("history", slug)
