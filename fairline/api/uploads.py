from collections.abc import Sequence
from dataclasses import fields
from typing import Any
from uuid import UUID

from django.db.models import Prefetch, QuerySet, prefetch_related_objects
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairline.api.authentication import signed_in
from fairline.api.fields import validated
from fairline.api.versions import FileSerializer, describe_comparison, describe_file, describe_files
from fairline.catalogue import quotas
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.links import link
from fairline.catalogue.lookups import find_upload
from fairline.catalogue.models import Upload, UploadFile, VersionFile
from fairline.catalogue.services.review import CHOICES, change_treatments, copies_of, keep_value, release_upload
from fairline.catalogue.services.uploads import discard_upload, submit_upload
from fairline.plain import Json
from fairline.tables.options import ReadOptions

IDEMPOTENCY_KEY = OpenApiParameter("Idempotency-Key", str, "header", description="Makes it safe to send this again.")


class TransferField(serializers.UUIDField):
    """By its address, or the identifier that ends it."""

    def to_internal_value(self, data: Any) -> UUID:
        return super().to_internal_value(str(data).rstrip("/").rpartition("/")[2])


class SubmissionSerializer(serializers.Serializer[Any]):
    file = serializers.ListField(child=serializers.FileField(allow_empty_file=True, max_length=255), required=False)
    transfer = serializers.ListField(child=TransferField(), required=False, help_text="Finished tus uploads.")
    sha256 = serializers.ListField(child=serializers.CharField(), required=False, help_text="Of every file, to check.")
    remove = serializers.ListField(child=serializers.CharField(), required=False, help_text="Files to drop, by name.")
    append = serializers.BooleanField(default=False, help_text="Keep the earlier files beside a further period.")
    confirm = serializers.BooleanField(default=False, help_text="Release it even if it looks like a mistake.")

    def get_fields(self) -> dict[str, Any]:
        found = super().get_fields()
        for option in fields(ReadOptions):
            shared = {"required": False, "help_text": option.metadata["help"]}
            if option.default == ():
                found[option.name] = serializers.ListField(child=serializers.CharField(), **shared)
            elif option.name == "header":
                found[option.name] = serializers.IntegerField(min_value=0, **shared)
            else:
                found[option.name] = serializers.CharField(trim_whitespace=False, **shared)
        return found


class ReleaseSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(default="", allow_blank=True, help_text="Why the personal data may go out.")
    confirm = serializers.BooleanField(default=False, help_text="Release it although a later upload overtook it.")
    anonymised = serializers.BooleanField(default=False, help_text="Release the anonymised copies, not the originals.")


class TreatmentsSerializer(serializers.Serializer[Any]):
    treatments = serializers.DictField(child=serializers.ChoiceField(CHOICES), help_text="By column.")


class KeptValueSerializer(serializers.Serializer[Any]):
    value = serializers.CharField(max_length=300, help_text="As the file spells it, in any letter case.")
    reason = serializers.CharField(max_length=2000)


class UploadSerializer(serializers.ModelSerializer[Upload]):
    url = serializers.SerializerMethodField()
    page_url = serializers.SerializerMethodField()
    version = serializers.CharField(source="version.number", allow_null=True, read_only=True)
    relation = serializers.CharField(source="comparison.relation", allow_null=True, read_only=True)
    bump = serializers.CharField(source="comparison.bump", allow_null=True, read_only=True)
    comparison = serializers.SerializerMethodField()
    files = serializers.SerializerMethodField()
    originals = serializers.SerializerMethodField()
    copies = serializers.SerializerMethodField()

    class Meta:
        model = Upload
        fields = [
            *["url", "page_url", "state", "step", "created", "version", "relation", "bump", "error", "holds", "reason"],
            *["progress", "steps", "files", "originals", "copies", "comparison"],
        ]

    def to_representation(self, instance: Upload) -> Json:
        _load_files([instance])
        return super().to_representation(instance)

    def get_url(self, upload: Upload) -> str:
        return link("api-upload", upload.dataset.slug, upload.uuid)

    def get_page_url(self, upload: Upload) -> str:
        return link("upload", upload.dataset.slug, upload.uuid)

    def get_comparison(self, upload: Upload) -> Json | None:
        return describe_comparison(upload.comparison) if hasattr(upload, "comparison") else None

    @extend_schema_field(FileSerializer(many=True))
    def get_files(self, upload: Upload) -> list[Json]:
        """What was sent. Where the version has those bytes, the links are the version's, which others can use."""
        released = describe_files(getattr(upload.version, "sent_files", []), Access.DATA)
        by_bytes = {file["sha256"]: file for file in released}
        by_name = {(file["name"], file["sha256"]): file for file in released}
        return [
            by_name.get((file.name, file.file.sha256)) or by_bytes.get(file.file.sha256) or _as_sent(upload, file)
            for file in upload.files.all()
            if not file.superseded
        ]

    @extend_schema_field(FileSerializer(many=True))
    def get_originals(self, upload: Upload) -> list[Json]:
        """The files that a standing recipe's result or an anonymised copy has replaced."""
        return [_as_sent(upload, file) for file in upload.files.all() if file.superseded and not file.made]

    def get_copies(self, upload: Upload) -> list[Json]:
        """The anonymised copies that a held upload can be released as."""
        return [
            {
                "name": copy.name,
                "url": link("api-upload-copy", upload.dataset.slug, upload.uuid, copy.name),
                "preview": copy.preview,
            }
            for copy in (copies_of(upload) if upload.state == Upload.State.HELD else ())
        ]


def _load_files(uploads: Sequence[Upload]) -> None:
    """What was sent, and of the versions' files, which may be thousands, only those with the same bytes."""
    sent = UploadFile.objects.select_related("file")
    same = VersionFile.objects.filter(file__in=sent.filter(upload__in=uploads).values("file")).select_related("file")
    prefetch_related_objects(uploads, Prefetch("files", sent), Prefetch("version__files", same, to_attr="sent_files"))


def _as_sent(upload: Upload, file: UploadFile) -> Json:
    route = "api-upload-original" if file.superseded else "api-upload-file"
    described = describe_file(file, link(route, upload.dataset.slug, upload.uuid, file.name))
    return {name: value for name, value in described.items() if name != "profile_url" or not file.superseded}


class Uploads(ListAPIView[Upload]):
    serializer_class = UploadSerializer

    def get_queryset(self) -> QuerySet[Upload]:
        uploads = find_dataset(self.request.user, self.kwargs["slug"], Access.MAINTAIN).uploads
        return uploads.select_related("version__dataset", "comparison__old")

    def paginate_queryset(self, queryset: Any) -> Any:
        _load_files(page := super().paginate_queryset(queryset) or [])
        return page

    @extend_schema(
        request={"multipart/form-data": SubmissionSerializer},
        parameters=[IDEMPOTENCY_KEY],
        responses={202: UploadSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Send files. Ask the returned address until the state is no longer `processing`."""
        dataset = find_dataset(request.user, slug, Access.MAINTAIN)  # before the body is read
        if "Idempotency-Key" not in request.headers:  # a repeat needs no room
            quotas.check_declared(dataset, request.headers.get("Content-Length", ""))
        sent = validated(SubmissionSerializer, request)
        options = {
            option.name: sent.pop(option.name)
            for option in fields(ReadOptions)
            if sent.get(option.name) not in (None, [])
        }
        choices: Json = {name: sent[name] for name in ("remove", "append", "confirm", "sha256") if name in sent}
        choices |= {"transfers": sent.get("transfer", []), "key": request.headers.get("Idempotency-Key", "")}
        return accepted(submit_upload(signed_in(request), slug, sent.get("file", []), options=options, **choices))


def accepted(upload: Upload) -> Response:
    described = UploadSerializer(upload).data
    return Response(described, 202, headers={"Location": described["url"]})


class OneUpload(APIView):
    serializer_class = UploadSerializer

    def get(self, request: Request, slug: str, uuid: UUID) -> Response:
        return Response(UploadSerializer(find_upload(request.user, slug, uuid)).data)


class Release(APIView):
    @extend_schema(request=ReleaseSerializer, responses={202: UploadSerializer})
    def post(self, request: Request, slug: str, uuid: UUID) -> Response:
        """Release a held upload."""
        find_upload(request.user, slug, uuid)
        return accepted(release_upload(signed_in(request), slug, uuid, **validated(ReleaseSerializer, request)))


class Treatments(APIView):
    @extend_schema(request=TreatmentsSerializer, responses={202: UploadSerializer})
    def post(self, request: Request, slug: str, uuid: UUID) -> Response:
        """Prepare a held upload's anonymised copy again, with other treatments."""
        find_upload(request.user, slug, uuid)
        chosen = validated(TreatmentsSerializer, request)
        return accepted(change_treatments(signed_in(request), slug, uuid, **chosen))


class KeptValues(APIView):
    @extend_schema(request=KeptValueSerializer, responses={202: UploadSerializer})
    def post(self, request: Request, slug: str, uuid: UUID) -> Response:
        """Let one value stay, in this upload and later ones."""
        find_upload(request.user, slug, uuid)
        return accepted(keep_value(signed_in(request), slug, uuid, **validated(KeptValueSerializer, request)))


class Discard(APIView):
    @extend_schema(request=None, responses=UploadSerializer)
    def post(self, request: Request, slug: str, uuid: UUID) -> Response:
        """Discard a held upload, or cancel one that is being processed."""
        return Response(UploadSerializer(discard_upload(signed_in(request), slug, uuid)).data)
