"""How django-allauth behaves here: who may make an account, its limits and its mail."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.contrib.auth.signals import user_logged_in
from django.core.exceptions import ValidationError
from django.db import transaction
from django.dispatch import receiver
from django.http import HttpRequest
from django.urls import reverse

from fairline.catalogue import audit, notices
from fairline.catalogue.links import absolute, link
from fairline.catalogue.models import User
from fairline.catalogue.services.organisations import accept_invitation, invitations_with
from fairline.errors import TooOftenError

INVITATION = "invitation"  # the session's key for the secret of one that was opened
_LOCKED_SECONDS = 300  # django-allauth's pause after five wrong passwords


def _is_invited(request: HttpRequest) -> bool:
    return invitations_with(request.session.get(INVITATION, "")).exists()


def _is_admitted(request: HttpRequest) -> bool:
    return any(one.admits_newcomers for one in invitations_with(request.session.get(INVITATION, "")))


def _needs_invitation(sociallogin: Any = None) -> bool:
    trusted = sociallogin and settings.OPENID_PROVIDERS[sociallogin.account.provider].get("sign_up")
    return settings.SIGN_UP != "open" and not trusted


@contextmanager
def _admitting(request: HttpRequest, user: User, sociallogin: Any = None) -> Iterator[None]:
    """Saving the user and using up the invitation are one step, so two people at once cannot share one."""
    with transaction.atomic():
        yield
        if (newcomer := _needs_invitation(sociallogin)) or _is_invited(request):
            accept_invitation(user, request.session.pop(INVITATION, ""), newcomer=newcomer)


class Accounts(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return not _needs_invitation() or _is_admitted(request)

    def save_user(self, request: HttpRequest, user: User, form: Any, commit: bool = True) -> User:
        super().save_user(request, user, form, commit=False)
        if commit and not hasattr(form, "sociallogin"):  # which ProviderAccounts saves
            with _admitting(request, user):
                user.save()
        return user

    def get_login_redirect_url(self, request: HttpRequest) -> Any:
        if _is_invited(request):
            return reverse("invitation", args=[request.session[INVITATION]])
        return super().get_login_redirect_url(request)

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        try:
            super().pre_authenticate(request, **credentials)
        except ValidationError:
            raise TooOftenError("Too many wrong passwords. Try again in five minutes.", wait=_LOCKED_SECONDS) from None

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        # The original includes the Host header, so each spelling of that would get five more guesses.
        return str(credentials.get("email", credentials.get("username", ""))).lower()

    def get_reset_password_from_key_url(self, key: str) -> str:
        return absolute(urlsplit(super().get_reset_password_from_key_url(key)).path)

    def get_email_confirmation_url(self, request: HttpRequest, emailconfirmation: Any) -> str:
        return link("account_confirm_email", emailconfirmation.key)

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """Through a worker, so that a slow or broken mail server neither fails the page nor shows who is known."""
        site = {"name": settings.CATALOGUE_TITLE, "domain": urlsplit(settings.BASE_URL).netloc}
        message = self.render_mail(template_prefix, email, context | {"email": email, "current_site": site})
        notices.queue(email, message.subject, message.body)

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        if not (message_template or "").endswith(("logged_in.txt", "logged_out.txt")):  # the page shows that anyway
            super().add_message(request, level, message_template, *args, **kwargs)


class ProviderAccounts(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        return not _needs_invitation(sociallogin) or _is_admitted(request)

    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> Any:
        with _admitting(request, sociallogin.user, sociallogin):
            return super().save_user(request, sociallogin, form)


@receiver(user_logged_in)
def _note_sign_in(user: User, **_: Any) -> None:
    audit.note(user, "signed in", user.own_organisation)
