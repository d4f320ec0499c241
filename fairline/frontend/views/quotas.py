"""How much an organisation stores."""

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from fairline.catalogue import quotas
from fairline.catalogue.access import find_organisation
from fairline.frontend.views.common import Actions, read_or_post, signed_in


class QuotaForm(forms.Form):
    gigabytes = forms.FloatField(
        label="Quota in GB",
        required=False,
        min_value=0,
        max_value=quotas.MOST_BYTES // quotas.GIGABYTE,
        help_text="Left blank, the site's default applies.",
    )


@read_or_post
@login_required
def storage(request: HttpRequest, organisation: str) -> HttpResponse:
    user, actions = signed_in(request), Actions(request)
    usage = quotas.usage_of(user, organisation)
    if request.method == "POST":
        quotas.find_for_site_admin(user, organisation)

    def set_quota(gigabytes: float | None) -> None:
        quotas.set_quota(user, organisation, None if gigabytes is None else round(gigabytes * quotas.GIGABYTE))

    own = None if usage.own_quota is None else round(usage.own_quota / quotas.GIGABYTE, 6)
    actions.offer("quota", QuotaForm, set_quota, gigabytes=own)
    if actions.done:
        return redirect("storage", organisation)
    found = find_organisation(user, organisation)
    context = {"organisation": found, "tab": "storage", "usage": usage, "actions": actions}
    return render(request, "frontend/storage.html", context)
