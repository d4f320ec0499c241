from typing import Any

from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import maintainer, signed_in
from fairline.api.fields import validated
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.lookups import links_for
from fairline.catalogue.models import Link
from fairline.catalogue.services.lineage import add_link, confirm_link, remove_link


class LinkSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    dataset = serializers.CharField(source="child.dataset.slug", read_only=True)
    version = serializers.CharField(source="child.number", read_only=True)
    parent = serializers.CharField(source="parent.dataset.slug", read_only=True)  # type: ignore[assignment]
    parent_version = serializers.CharField(source="parent.number", read_only=True)
    relation = serializers.CharField(required=False)
    state = serializers.CharField(read_only=True, help_text="inferred, suggested or confirmed")
    part = serializers.CharField(read_only=True)
    coverage = serializers.FloatField(read_only=True, allow_null=True)


class NewLinkSerializer(serializers.Serializer[Any]):
    version = serializers.CharField(default="latest")
    parent = serializers.SlugField(help_text="The slug of the dataset that it came from.")  # type: ignore[assignment]
    parent_version = serializers.CharField(default="latest")
    relation = serializers.CharField(default="derivation")


class Links(ListAPIView[Link]):
    """Where this dataset's versions came from, and what was made from them."""

    serializer_class = LinkSerializer

    def get_queryset(self) -> QuerySet[Link]:
        dataset = find_dataset(self.request.user, self.kwargs["slug"], Access.DATA)
        return links_for(self.request.user).filter(Q(child__dataset=dataset) | Q(parent__dataset=dataset))

    @extend_schema(request=NewLinkSerializer, responses={201: LinkSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Say that a version came from another dataset."""
        link = add_link(maintainer(request, slug), slug, **validated(NewLinkSerializer, request))
        return Response(LinkSerializer(link).data, 201)


class OneLink(APIView):
    serializer_class = LinkSerializer

    def patch(self, request: Request, slug: str, pk: int) -> Response:
        """Confirm a link, with another relation if you give one."""
        link = confirm_link(maintainer(request, slug), slug, pk, **validated(LinkSerializer, request))
        return Response(LinkSerializer(link).data)

    def delete(self, request: Request, slug: str, pk: int) -> Response:
        remove_link(signed_in(request), slug, pk)
        return Response(status=204)
