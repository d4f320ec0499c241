from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.services.erasure import preview_person, request_erasure
from fairline.catalogue.services.mentions import erased_traces, left_to_edit
from fairline.frontend.forms.uploads import ErasureForm
from fairline.frontend.views.common import about, errors_into, signed_in


@login_required
def erase(request: HttpRequest, slug: str) -> HttpResponse:
    dataset = find_dataset(request.user, slug, Access.MAINTAIN)
    form, matches = ErasureForm(request.POST if request.method == "POST" else None), None
    if form.is_valid():
        with errors_into(form):
            if "erase" in request.POST:
                request_erasure(signed_in(request), slug, **form.cleaned_data)
                return redirect("erase", slug)
            matches = preview_person(signed_in(request), slug, value) if (value := form.cleaned_data["value"]) else None
    context = {
        "form": form,
        "matches": matches,
        "still_in": left_to_edit(dataset, erased_traces(dataset)),
        "erasures": dataset.erasures.select_related("user"),
    }
    return render(request, "frontend/erase.html", about(dataset, "erase") | context)
