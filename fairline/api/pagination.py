from rest_framework.pagination import PageNumberPagination
from rest_framework.utils.urls import replace_query_param

from fairline.catalogue.links import absolute


class Pages(PageNumberPagination):
    """Links come from the base URL, so that they are right behind a proxy."""

    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 500

    def get_next_link(self) -> str | None:
        return self._link(1) if self.page and self.page.has_next() else None

    def get_previous_link(self) -> str | None:
        return self._link(-1) if self.page and self.page.has_previous() else None

    def _link(self, step: int) -> str:
        assert self.request is not None
        assert self.page is not None
        return replace_query_param(absolute(self.request.get_full_path()), "page", self.page.number + step)
