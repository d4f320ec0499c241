"""Offers on a dataset, the agreements that come of them, and the marketplaces that sell it."""

from decimal import Decimal
from typing import Any, Self
from uuid import uuid4

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils import timezone

from fairline.catalogue.models.datasets import Dataset
from fairline.catalogue.models.people import MOST_DAYS, Expiring, User
from fairline.errors import ConflictError
from fairline.plain import Json


class _OfferQuerySet(models.QuerySet["Offer"]):
    def current(self) -> Self:
        now = timezone.now()
        return self.filter(withdrawn=False).exclude(starts__gt=now).exclude(ends__lte=now)


class Offer(models.Model):
    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="offers")
    revision = models.PositiveIntegerField(default=1, help_text="It rises with every edit.")
    title = models.CharField(max_length=200)
    policy = models.JSONField(help_text="ODRL rules, under permission, prohibition and obligation.")
    price = models.DecimalField(
        max_digits=12, decimal_places=2, null=True, blank=True, validators=[MinValueValidator(Decimal(0))]
    )
    currency = models.CharField(max_length=3, blank=True, help_text="Its ISO 4217 code, such as EUR.")
    days = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(MOST_DAYS)],
        help_text="How long access lasts. By default, until it is revoked.",
    )
    starts = models.DateTimeField(null=True, blank=True, help_text="From when it can be accepted.")
    ends = models.DateTimeField(null=True, blank=True, help_text="Until when it can be accepted.")
    withdrawn = models.BooleanField(default=False)

    objects = _OfferQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.title

    @property
    def state(self) -> str:
        now = timezone.now()
        if self.withdrawn:
            return "withdrawn"
        if self.ends and self.ends <= now:
            return "ended"
        return "scheduled" if self.starts and self.starts > now else "open"

    @property
    def terms(self) -> Json:
        """What whoever accepts it agrees to."""
        price = None if self.price is None else f"{self.price:.2f}"
        return {name: getattr(self, name) for name in ("title", "revision", "policy", "currency", "days")} | {
            "price": price
        }


class Agreement(models.Model):
    """Who accepted which terms, and when. What becomes of it afterwards is in its grant."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    offer = models.ForeignKey(Offer, models.PROTECT, related_name="agreements")
    user = models.ForeignKey(User, models.PROTECT, related_name="agreements")
    terms = models.JSONField(help_text="The offer's terms, and the dataset's title and licence, as they were.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"agreement {self.uuid}"

    def save(self, *args: Any, **details: Any) -> None:
        if not self._state.adding:
            raise ConflictError("An agreement cannot be changed.")
        super().save(*args, **details)


class _RevocableQuerySet(models.QuerySet[Any]):
    def valid(self) -> Self:
        return self.filter(revoked=None).exclude(expires__lte=timezone.now())


class _Revocable(Expiring):
    """It stays on record after it has ended."""

    revoked = models.DateTimeField(null=True, blank=True)

    objects = _RevocableQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        abstract = True

    @property
    def state(self) -> str:
        if self.revoked:
            return "revoked"
        return "expired" if self.expires and self.expires <= timezone.now() else "active"


class AgreementGrant(_Revocable):
    """The access that one agreement gives. It is apart from any other grant, so neither can cut the other short."""

    agreement = models.OneToOneField(Agreement, models.PROTECT, related_name="grant")
    started = models.DateTimeField(null=True, blank=True, help_text="Null while payment is not confirmed.")
    confirmed_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return f"grant of {self.agreement}"

    @property
    def state(self) -> str:
        return super().state if self.started or self.revoked else "pending"


class Marketplace(models.Model):
    """A user whom the provider has authorised to sell a dataset."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="marketplaces")
    user = models.ForeignKey(User, models.CASCADE, related_name="marketplaces")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["dataset", "user"], name="authorised_once")]

    def __str__(self) -> str:
        return f"{self.user} sells {self.dataset}"


class BuyerGrant(_Revocable):
    """Leave for a marketplace's buyer, who has no account here, to download some versions for some time."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="buyer_grants")
    marketplace = models.ForeignKey(User, models.PROTECT, related_name="buyer_grants")
    buyer = models.CharField(max_length=200, help_text="The marketplace's own identifier for its buyer.")
    versions = models.CharField(
        max_length=40,
        validators=[
            RegexValidator(r"^(([0-9]+\.){0,2}x|[0-9]+\.[0-9]+\.[0-9]+)\Z", "Write it as 1.2.0, 1.2.x, 1.x or x.")
        ],
        help_text="One version (1.2.0), a series (1.2.x or 1.x), or x for all.",
    )

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"buyer's grant {self.uuid}"

    def covers(self, number: str) -> bool:
        return number.startswith(self.versions[:-1]) if self.versions.endswith("x") else number == self.versions
