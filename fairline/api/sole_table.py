"""A version's table at an address that does not depend on its file's name, which often changes with each export."""

from http import HTTPStatus

from django.db.models import Exists, OuterRef
from django.http import Http404, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from fairline.api.downloads import download_response
from fairline.api.files import FORMAT, TABLE
from fairline.api.problems import problem
from fairline.api.tables import ROW_PARAMETERS
from fairline.catalogue.access import Access
from fairline.catalogue.lookups import find_version
from fairline.catalogue.models import StoredTable
from fairline.catalogue.streams.cuts import has_readings


class SoleTable(APIView):
    @extend_schema(parameters=[FORMAT, TABLE, *ROW_PARAMETERS[2:]], responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, slug: str, number: str) -> HttpResponseBase:
        """The table of a version in which only one file has any, as it was read. The default format is CSV."""
        version = find_version(request.user, slug, number, Access.DATA)
        if has_readings(version):
            return problem(HTTPStatus.CONFLICT, "This version is a stream's. Its `readings_url` gives the table.")
        tabular = version.files.filter(Exists(StoredTable.objects.filter(reading=OuterRef("reading"))))
        files = list(tabular.select_related("reading").defer("reading__scan")[:2])
        if not files:
            raise Http404("This version has no table.")
        if len(files) > 1:
            return problem(
                HTTPStatus.CONFLICT, "Several files of this version have tables. Ask for one of its `files`."
            )
        return download_response(request, files[0], default_format="csv")
