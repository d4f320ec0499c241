from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from fairline.api.authentication import signed_in
from fairline.api.fields import validated
from fairline.api.organisations import Administering
from fairline.catalogue import quotas


class StorageSerializer(serializers.Serializer[quotas.Usage]):
    used = serializers.IntegerField(read_only=True, help_text="In bytes.")
    quota = serializers.IntegerField(read_only=True, allow_null=True, help_text="In bytes. Null if there is no limit.")
    own_quota = serializers.IntegerField(
        allow_null=True, min_value=0, max_value=quotas.MOST_BYTES, help_text="In bytes. Null for the site's default."
    )


class Storage(Administering):
    serializer_class = StorageSerializer

    def get(self, request: Request, organisation: str) -> Response:
        """How much an organisation stores, and may store. For its members."""
        return Response(StorageSerializer(quotas.usage_of(request.user, organisation)).data)

    def put(self, request: Request, organisation: str) -> Response:
        """Set its quota. For the site's administrators."""
        quotas.find_for_site_admin(request.user, organisation)  # before the body is read
        quotas.set_quota(signed_in(request), organisation, **validated(StorageSerializer, request))
        return self.get(request, organisation)
