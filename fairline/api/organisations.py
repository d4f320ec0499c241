from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import signed_in
from fairline.api.fields import validated
from fairline.catalogue import audit, rates
from fairline.catalogue.access import find_organisation, organisations_for
from fairline.catalogue.models import AuditEntry, Invitation, Membership, Organisation, Token, User
from fairline.catalogue.services import organisations


class OrganisationSerializer(serializers.ModelSerializer[Organisation]):
    class Meta:
        model = Organisation
        fields = ["slug", "name", "description"]
        read_only_fields = ["slug"]


class MemberSerializer(serializers.ModelSerializer[Membership]):
    user = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Membership
        fields = ["user", "role"]


class InvitationSerializer(serializers.ModelSerializer[Invitation]):
    url = serializers.URLField(read_only=True, allow_null=True, help_text="Given only once, and sent by e-mail.")
    admits_newcomers = serializers.BooleanField(read_only=True, help_text="Whether its holder may make an account.")

    class Meta:
        model = Invitation
        fields = ["id", "email", "role", "expires", "admits_newcomers", "url"]
        read_only_fields = ["expires"]


class AuditEntrySerializer(serializers.ModelSerializer[AuditEntry]):
    user = serializers.CharField(source="user.username")
    dataset = serializers.CharField(source="dataset.slug", allow_null=True)

    class Meta:
        model = AuditEntry
        fields = ["at", "user", "action", "dataset", "changes"]


class Administering(APIView):
    scope = Token.Scope.ADMIN


def _admin(request: Request, organisation: str) -> User:
    find_organisation(request.user, organisation, Membership.Role.ADMIN)
    return signed_in(request)


class Organisations(Administering, ListAPIView[Organisation]):
    serializer_class = OrganisationSerializer

    def get_queryset(self) -> QuerySet[Organisation]:
        return organisations_for(self.request.user).order_by("slug")

    @extend_schema(responses={201: OrganisationSerializer})
    def post(self, request: Request) -> Response:
        """Create an organisation, with yourself as its admin."""
        made = organisations.add_organisation(signed_in(request), **validated(OrganisationSerializer, request))
        return Response(OrganisationSerializer(made).data, 201)


class OneOrganisation(Administering):
    serializer_class = OrganisationSerializer

    def get(self, request: Request, organisation: str) -> Response:
        return Response(OrganisationSerializer(find_organisation(request.user, organisation)).data)

    def patch(self, request: Request, organisation: str) -> Response:
        user, given = _admin(request, organisation), validated(OrganisationSerializer, request, partial=True)
        return Response(OrganisationSerializer(organisations.edit_organisation(user, organisation, **given)).data)


class Members(ListAPIView[Membership]):
    serializer_class = MemberSerializer

    def get_queryset(self) -> QuerySet[Membership]:
        return organisations.members_of(self.request.user, self.kwargs["organisation"])


@extend_schema(request=MemberSerializer, responses={204: None})
class OneMember(Administering):
    def put(self, request: Request, organisation: str, username: str) -> Response:
        """Add a user, or change their role."""
        user = _admin(request, organisation)
        organisations.set_role(user, organisation, username, **validated(MemberSerializer, request))
        return Response(status=204)

    def delete(self, request: Request, organisation: str, username: str) -> Response:
        """Remove a member, or leave."""
        organisations.set_role(signed_in(request), organisation, username, None)
        return Response(status=204)


class Invitations(Administering, ListAPIView[Invitation]):
    serializer_class = InvitationSerializer

    def get_queryset(self) -> QuerySet[Invitation]:
        return organisations.invitations_of(self.request.user, self.kwargs["organisation"])

    @extend_schema(responses={201: InvitationSerializer})
    def post(self, request: Request, organisation: str) -> Response:
        user = _admin(request, organisation)
        rates.spend(request, "messages")
        made, url = organisations.invite(user, organisation, **validated(InvitationSerializer, request))
        return Response(InvitationSerializer(made).data | {"url": url}, 201)


@extend_schema(responses={204: None})
class OneInvitation(Administering):
    def delete(self, request: Request, organisation: str, pk: int) -> Response:
        organisations.revoke_invitation(signed_in(request), organisation, pk)
        return Response(status=204)


class Acceptance(Administering):
    @extend_schema(request=None, responses=OrganisationSerializer)
    def post(self, request: Request, secret: str) -> Response:
        """Accept an invitation, given the last part of its address."""
        return Response(OrganisationSerializer(organisations.accept_invitation(signed_in(request), secret)).data)


class OrganisationAudit(ListAPIView[AuditEntry]):
    """Who did what in an organisation, the newest first. For its admins."""

    serializer_class = AuditEntrySerializer

    def get_queryset(self) -> QuerySet[AuditEntry]:
        return audit.of_organisation(self.request.user, self.kwargs["organisation"])


class DatasetAudit(ListAPIView[AuditEntry]):
    """Who did what to a dataset, with the old and new values of its metadata. For its maintainers."""

    serializer_class = AuditEntrySerializer

    def get_queryset(self) -> QuerySet[AuditEntry]:
        return audit.of_dataset(self.request.user, self.kwargs["slug"])
