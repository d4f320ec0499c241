"""Limits on how often one caller may ask for something costly. Sign-in has its own, from django-allauth."""

import math
import time

from allauth.account.adapter import get_adapter
from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest

from fairline.errors import TooOftenError

PER_MINUTE = {"SQL queries": 30, "conversions": 60, "SPARQL queries": 600, "previews": 60, "messages": 20, "models": 5}


def spend(request: HttpRequest, what: str) -> None:
    if not (allowed := math.ceil(PER_MINUTE[what] * settings.RATE_FACTOR)):
        return
    minute, second = divmod(int(time.time()), 60)
    caller = request.user.pk or get_adapter().get_client_ip(request)
    key = f"rate:{what}:{caller}:{minute}".replace(" ", "-")
    if not cache.add(key, 1, timeout=120) and cache.incr(key) > allowed:
        raise TooOftenError(f"The limit on {what} is {allowed} a minute. Try again shortly.", wait=60 - second)
