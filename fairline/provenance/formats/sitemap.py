"""The sitemap: the page of every listed dataset."""

from django.core.paginator import Paginator

from fairline.catalogue.access import ANYONE, datasets_for
from fairline.catalogue.links import dataset_link, link
from fairline.provenance.formats.markup import Element, add, root

MOST_ADDRESSES = 50_000  # the protocol's limit for one file
_NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"


def sitemap(page: str | None) -> Element:
    """Without a page: all of it or, if that is too much, an index of the pages."""
    pages = Paginator(datasets_for(ANYONE).order_by("pk").values_list("slug", "modified"), MOST_ADDRESSES)
    if page is None and pages.num_pages > 1:
        found = root(_NAMESPACE, "sitemapindex", f"{_NAMESPACE}/siteindex.xsd")
        for number in pages.page_range:
            add(add(found, "sitemap"), "loc", f"{link('sitemap')}?page={number}")
        return found
    found = root(_NAMESPACE, "urlset", f"{_NAMESPACE}/sitemap.xsd")
    for slug, modified in pages.page(page or 1):
        entry = add(found, "url")
        add(entry, "loc", dataset_link("dataset", slug))
        add(entry, "lastmod", modified.isoformat(timespec="seconds"))
    return found
