"""Who may make an account, for django-allauth."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.signals import user_signed_up
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.contrib.auth.signals import user_logged_in
from django.dispatch import receiver
from django.http import HttpRequest

from fairline.catalogue import audit
from fairline.catalogue.models import User
from fairline.catalogue.services.organisations import accept_invitation, add_organisation, invitations_with

INVITATION = "invitation"  # the session's key for the secret of one that was opened


def _is_invited(request: HttpRequest) -> bool:
    return invitations_with(request.session.get(INVITATION, "")).exists()


class Accounts(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return settings.SIGN_UP == "open" or _is_invited(request)

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        if not (message_template or "").endswith(("logged_in.txt", "logged_out.txt")):  # the page shows that anyway
            super().add_message(request, level, message_template, *args, **kwargs)


class ProviderAccounts(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        trusted = settings.OPENID_PROVIDERS[sociallogin.account.provider].get("sign_up")
        return bool(trusted or super().is_open_for_signup(request, sociallogin))


@receiver(user_signed_up)
def _settle_in(request: HttpRequest, user: User, **_: Any) -> None:
    add_organisation(user, user.username, personal=True)
    if _is_invited(request):  # at once, so that one invitation makes one account
        accept_invitation(user, request.session.pop(INVITATION))


@receiver(user_logged_in)
def _note_sign_in(user: User, **_: Any) -> None:
    audit.note(user, "signed in", user.own_organisation)
