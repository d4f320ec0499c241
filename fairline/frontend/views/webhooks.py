"""One webhook, with its delivery log."""

from functools import partial

from django.contrib.auth.decorators import login_required
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from fairline.catalogue import rates
from fairline.exchange import webhooks
from fairline.frontend.forms.webhooks import DeliveryForm
from fairline.frontend.views.common import Actions, page_of, read_or_post, signed_in


@read_or_post
@login_required
def webhook(request: HttpRequest, pk: int) -> HttpResponse:
    user, actions = signed_in(request), Actions(request)
    found = webhooks.find_webhook(user, pk)
    if {"ping", "redeliver"} & set(request.POST):
        rates.spend(request, "messages")
    actions.offer("ping", Form, partial(webhooks.ping, user, pk))
    actions.offer("redeliver", DeliveryForm, partial(webhooks.redeliver, user, pk))
    actions.offer("on", Form, partial(webhooks.switch_webhook, user, pk, active=True))
    actions.offer("off", Form, partial(webhooks.switch_webhook, user, pk, active=False))
    actions.offer("remove", Form, partial(webhooks.remove_webhook, user, pk))
    if actions.done:
        return redirect("account") if "remove" in request.POST else redirect("webhook", pk)
    context = {"webhook": found, "actions": actions, "page": page_of(request, found.deliveries.all())}
    return render(request, "frontend/webhook.html", context)
