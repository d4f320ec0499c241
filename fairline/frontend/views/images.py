"""The gallery of an image collection, with its findings and the form that augments it."""

from collections import Counter
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from fairline.catalogue.access import Access
from fairline.catalogue.lookups import find_version
from fairline.catalogue.models import StoredCollection
from fairline.catalogue.services import images
from fairline.frontend.forms.base import Form
from fairline.frontend.forms.steps import field_for
from fairline.frontend.views.common import about, errors_into, page_of, read_or_post, signed_in
from fairline.plain import Json

_ON_A_PAGE = 48
_GOLDEN_ANGLE = 137  # keeps the hues of neighbouring classes apart


class AugmentForm(Form):
    def __init__(self, data: Any, *, in_place: bool) -> None:
        from fairline.toolkit.images import describe_augment

        parameters = describe_augment()["parameters"]
        super().__init__(data, initial={one["name"]: one["default"] for one in parameters})
        self.fields |= {one["name"]: field_for(one, []) for one in parameters}
        for field in self.fields.values():
            if isinstance(field, forms.BooleanField):  # a checkbox shows no help
                field.label, field.help_text = field.help_text, ""
        self.fields["title"] = forms.CharField(
            label="Title of a new dataset",
            required=not in_place,
            help_text="Leave it blank to make the next version of this one." * in_place,
        )


@read_or_post
def gallery(request: HttpRequest, slug: str, number: str) -> HttpResponse:
    version = find_version(request.user, slug, number, Access.DATA)
    user = signed_in(request) if request.method == "POST" else None
    context = about(version.dataset, "images", version)
    if file := images.find_collection_file(version, request.GET.get("file")):
        in_place = context["maintainer"] and version.pk == version.dataset.latest_id
        form = AugmentForm(request.POST if user else None, in_place=in_place)
        if user and form.is_valid():
            given = {name: value for name, value in form.cleaned_data.items() if value is not None}
            title = given.pop("title")
            with errors_into(form):
                return redirect(images.start_augment(user, slug, number, given, file.name, title))
        context |= {"file": file, "form": form, "files": images.collection_files(version)}
        context |= _pictures(request, file.reading.collection)
    return render(request, "frontend/images.html", context)


def _pictures(request: HttpRequest, collection: StoredCollection) -> Json:
    page, profile = page_of(request, images.pictures_of(collection, request.GET), _ON_A_PAGE), collection.profile
    hues = {name: place * _GOLDEN_ANGLE % 360 for place, (name, _) in enumerate(collection.classes)}
    splits = [split for split in ("train", "val", "test") if split in profile["splits"]]
    return {
        "profile": profile,
        "page": page,
        "splits": splits,
        "kinds": [(one["kind"], one["kind"].replace("_", " ")) for one in profile["findings"] if one["files"]],
        "classes": [one | {"counts": [one["splits"][split] for split in splits]} for one in profile["classes"]],
        "pictures": [_drawn(picture, hues) for picture in images.describe_pictures(collection, page)],
    }


def _drawn(picture: Json, hues: dict[str, int]) -> Json:
    def style(box: Json) -> str:
        place = {"left": box["left"], "top": box["top"], "right": 1 - box["right"], "bottom": 1 - box["bottom"]}
        return "".join(f"{side}:{share:.2%};" for side, share in place.items()) + f"--hue:{hues[box['label']]}"

    labels = Counter([picture["label"]] if picture["label"] else [box["label"] for box in picture["boxes"]])
    return picture | {
        "boxes": [{"label": box["label"], "style": style(box)} for box in picture["boxes"]],
        "labels": ", ".join(label + f" × {count}" * (count > 1) for label, count in labels.items()),
        "findings": [one | {"kind": one["kind"].replace("_", " ")} for one in picture["findings"]],
    }


urlpatterns = [path("datasets/<slug:slug>/versions/<str:number>/images", gallery, name="images")]
