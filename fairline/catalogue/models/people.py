from datetime import datetime, timedelta
from typing import Any, Self

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.db import models
from django.urls import reverse
from django.utils import timezone

from fairline.errors import InputError

MOST_DAYS = 3650


class User(AbstractUser):
    pass


class Organisation(models.Model):
    slug = models.SlugField(max_length=100, unique=True)
    name = models.CharField(max_length=200)
    description = models.TextField(max_length=10_000, blank=True, help_text="In Markdown.")
    personal_to = models.OneToOneField(User, models.PROTECT, null=True, blank=True, related_name="own_organisation")
    quota = models.BigIntegerField(null=True, blank=True, help_text="In bytes. If null, the site's default applies.")

    # The role of the user who asked for it, or blank. The access policy sets it.
    role: str

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("organisation", args=[self.slug])


class Membership(models.Model):
    class Role(models.TextChoices):
        VIEWER = "viewer"
        EDITOR = "editor"
        ADMIN = "admin"

    MAINTAINERS = (Role.EDITOR, Role.ADMIN)

    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "organisation"], name="one_role_each")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role} of {self.organisation}"


def in_days(days: int) -> datetime:
    if not 1 <= days <= MOST_DAYS:
        raise InputError(f"days must be from 1 to {MOST_DAYS}.")
    return timezone.now() + timedelta(days=days)


class _ExpiringQuerySet(models.QuerySet[Any]):
    def valid(self) -> Self:
        return self.filter(models.Q(expires=None) | models.Q(expires__gt=timezone.now()))


class Expiring(models.Model):
    created = models.DateTimeField(auto_now_add=True)
    expires = models.DateTimeField(null=True, blank=True)

    objects = _ExpiringQuerySet.as_manager()

    class Meta:
        abstract = True


class Invitation(Expiring):
    """It lets one person join an organisation."""

    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="invitations")
    sender = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    email = models.EmailField("e-mail address")
    role = models.CharField(max_length=10, choices=Membership.Role, default=Membership.Role.VIEWER)
    digest = models.CharField(max_length=64, unique=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"invitation to {self.organisation}"

    @property
    def admits_newcomers(self) -> bool:
        """Whether its holder may make an account. Everyone is admin of some organisation, so that is not enough."""
        return settings.SIGN_UP != "invited" or bool(self.sender and self.sender.is_active and self.sender.is_superuser)


class Token(Expiring):
    class Scope(models.TextChoices):
        """Each includes those before it."""

        READ = "read", "Read"
        WRITE = "write", "Read, upload and edit"
        ADMIN = "admin", "Also manage organisations and tokens"

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True, help_text="What it is for.")
    scope = models.CharField(max_length=10, choices=Scope, default=Scope.ADMIN)
    digest = models.CharField(max_length=64, unique=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"token of {self.user}"

    def covers(self, scope: str) -> bool:
        return self.Scope.values.index(self.scope) >= self.Scope.values.index(scope)
