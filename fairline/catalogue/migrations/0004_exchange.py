import django.core.serializers.json
import django.core.validators
import django.db.models.deletion
import django.db.models.manager
import django.utils.timezone
import fairline.catalogue.models.harvests
import uuid
from decimal import Decimal
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0003_description_sharing_and_audit"),
    ]

    operations = [
        migrations.CreateModel(
            name="Delisting",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(unique=True)),
                ("slug", models.SlugField(max_length=100)),
                (
                    "key",
                    models.BigIntegerField(
                        db_index=True, help_text="The dataset's primary key, which is its place in a feed."
                    ),
                ),
                ("time", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Listing",
            fields=[
                (
                    "dataset",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="catalogue.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Outlook",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "levels",
                    models.JSONField(help_text="For each dataset's UUID: its key, its slug and the level of access."),
                ),
                ("newest", models.BigIntegerField(help_text="The key of the newest dataset at the time.")),
            ],
        ),
        migrations.CreateModel(
            name="Rendering",
            fields=[
                (
                    "dataset",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="rendering",
                        serialize=False,
                        to="catalogue.dataset",
                    ),
                ),
                (
                    "edition",
                    models.CharField(
                        help_text="Stands for the code and the base URL that it was made with.", max_length=16
                    ),
                ),
                (
                    "access",
                    models.SmallIntegerField(help_text="The public's, then. An embargo ends by the calendar alone."),
                ),
                ("ttl", models.BinaryField()),
                ("jsonld", models.BinaryField()),
                ("rdf", models.BinaryField()),
                ("nt", models.BinaryField()),
            ],
        ),
        migrations.AlterModelManagers(
            name="change",
            managers=[
                ("everything", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddField(
            model_name="change",
            name="slug",
            field=models.CharField(blank=True, help_text="For those who can no longer look it up.", max_length=100),
        ),
        migrations.AddField(
            model_name="change",
            name="subject",
            field=models.CharField(blank=True, help_text="What else it concerns, such as an upload.", max_length=40),
        ),
        migrations.AddField(
            model_name="change",
            name="user",
            field=models.BigIntegerField(help_text="The key of the one user whom it is for.", null=True),
        ),
        migrations.AddField(
            model_name="dataset",
            name="remote",
            field=models.JSONField(blank=True, default=dict, help_text="What a harvested dataset has at its source."),
        ),
        migrations.AddField(
            model_name="upload",
            name="idempotency_key",
            field=models.CharField(blank=True, max_length=255),
        ),
        migrations.AddField(
            model_name="upload",
            name="request_digest",
            field=models.CharField(blank=True, help_text="Of what was sent under that key.", max_length=64),
        ),
        migrations.AlterField(
            model_name="change",
            name="kind",
            field=models.CharField(
                choices=[
                    ("created", "Created"),
                    ("edited", "Edited"),
                    ("released", "Released"),
                    ("linked", "Linked"),
                    ("withdrawn", "Withdrawn"),
                    ("erased", "Erased"),
                    ("held", "Held"),
                    ("failed", "Failed"),
                    ("hidden", "Hidden"),
                    ("gained", "Gained"),
                    ("lost", "Lost"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("upload", "Upload"),
                    ("checks", "Checks"),
                    ("preview", "Preview"),
                    ("lineage", "Lineage"),
                    ("comparison", "Comparison"),
                    ("erasure", "Erasure"),
                    ("embargo", "Embargo"),
                    ("mail", "Mail"),
                    ("harvest", "Harvest"),
                    ("harvest timer", "Harvest Timer"),
                    ("webhooks", "Webhooks"),
                    ("webhook timer", "Webhook Timer"),
                    ("doi", "Doi"),
                    ("offer", "Offer"),
                    ("rendering", "Rendering"),
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="Agreement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                (
                    "terms",
                    models.JSONField(help_text="The offer's terms, and the dataset's title and licence, as they were."),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="agreements",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="AgreementGrant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("expires", models.DateTimeField(blank=True, null=True)),
                ("revoked", models.DateTimeField(blank=True, null=True)),
                (
                    "started",
                    models.DateTimeField(blank=True, help_text="Null while payment is not confirmed.", null=True),
                ),
                (
                    "agreement",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="grant", to="catalogue.agreement"
                    ),
                ),
                (
                    "confirmed_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="BuyerGrant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("expires", models.DateTimeField(blank=True, null=True)),
                ("revoked", models.DateTimeField(blank=True, null=True)),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                (
                    "buyer",
                    models.CharField(help_text="The marketplace's own identifier for its buyer.", max_length=200),
                ),
                (
                    "versions",
                    models.CharField(
                        help_text="One version (1.2.0), a series (1.2.x or 1.x), or x for all.",
                        max_length=40,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^(([0-9]+\\.){0,2}x|[0-9]+\\.[0-9]+\\.[0-9]+)\\Z",
                                "Write it as 1.2.0, 1.2.x, 1.x or x.",
                            )
                        ],
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="buyer_grants", to="catalogue.dataset"
                    ),
                ),
                (
                    "marketplace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="buyer_grants",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="HarvestSource",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "url",
                    models.CharField(
                        help_text="Of a DCAT feed, a data.json file or a CKAN portal. It is shown with each dataset.",
                        max_length=600,
                        validators=[fairline.catalogue.models.harvests.validate_source],
                        verbose_name="address",
                    ),
                ),
                (
                    "every_hours",
                    models.PositiveIntegerField(
                        default=24,
                        help_text="0 runs only on request.",
                        validators=[django.core.validators.MaxValueValidator(8784)],
                        verbose_name="hours between runs",
                    ),
                ),
                ("private", models.BooleanField(default=False, verbose_name="keep its datasets private")),
                ("next_run", models.DateTimeField(blank=True, null=True)),
                ("removed", models.BooleanField(default=False)),
                (
                    "organisation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="harvest_sources",
                        to="catalogue.organisation",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="HarvestRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("queued", models.DateTimeField(auto_now_add=True)),
                ("started", models.DateTimeField(null=True)),
                ("finished", models.DateTimeField(null=True)),
                ("kind", models.CharField(blank=True, help_text="DCAT, data.json or CKAN.", max_length=20)),
                ("error", models.TextField(blank=True, help_text="Why nothing could be read.")),
                (
                    "warning",
                    models.TextField(
                        blank=True, help_text="Why the list may not be whole. No dataset was then removed."
                    ),
                ),
                ("listed", models.PositiveIntegerField(default=0)),
                ("created", models.PositiveIntegerField(default=0)),
                ("updated", models.PositiveIntegerField(default=0)),
                ("unchanged", models.PositiveIntegerField(default=0)),
                ("gone", models.PositiveIntegerField(default=0)),
                ("skipped", models.PositiveIntegerField(default=0)),
                ("flawed", models.PositiveIntegerField(default=0, help_text="Records with problems.")),
                ("problems", models.JSONField(default=list)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="catalogue.harvestsource"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="HarvestedRecord",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(help_text="A hash of its identifier at the source.", max_length=64)),
                (
                    "digest",
                    models.CharField(
                        blank=True, help_text="A hash of what was stored. Blank once it is gone.", max_length=64
                    ),
                ),
                (
                    "dataset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="harvested", to="catalogue.dataset"
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="records",
                        to="catalogue.harvestsource",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Marketplace",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="marketplaces", to="catalogue.dataset"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="marketplaces",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Offer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("revision", models.PositiveIntegerField(default=1, help_text="It rises with every edit.")),
                ("title", models.CharField(max_length=200)),
                ("policy", models.JSONField(help_text="ODRL rules, under permission, prohibition and obligation.")),
                (
                    "price",
                    models.DecimalField(
                        blank=True,
                        decimal_places=2,
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                    ),
                ),
                ("currency", models.CharField(blank=True, help_text="Its ISO 4217 code, such as EUR.", max_length=3)),
                (
                    "days",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="How long access lasts. By default, until it is revoked.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(3650),
                        ],
                    ),
                ),
                ("starts", models.DateTimeField(blank=True, help_text="From when it can be accepted.", null=True)),
                ("ends", models.DateTimeField(blank=True, help_text="Until when it can be accepted.", null=True)),
                ("withdrawn", models.BooleanField(default=False)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="offers", to="catalogue.dataset"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="agreement",
            name="offer",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="agreements", to="catalogue.offer"
            ),
        ),
        migrations.CreateModel(
            name="Registration",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "number",
                    models.CharField(
                        blank=True, help_text="The version's. Blank for the dataset itself.", max_length=40
                    ),
                ),
                ("doi", models.CharField(max_length=200)),
                (
                    "digest",
                    models.CharField(blank=True, help_text="Of the last request that it accepted.", max_length=64),
                ),
                ("failures", models.PositiveSmallIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="registrations",
                        to="catalogue.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.CharField(max_length=2000)),
                ("dataset_uuid", models.UUIDField(null=True)),
                (
                    "dataset",
                    models.CharField(blank=True, help_text="A slug. Blank for all that you may read.", max_length=100),
                ),
                ("kinds", models.JSONField(default=list, help_text="Empty for every kind.")),
                ("sealed_secret", models.TextField()),
                (
                    "position",
                    models.BigIntegerField(help_text="The last entry of the change log that it has dealt with."),
                ),
                ("active", models.BooleanField(default=True)),
                (
                    "failures",
                    models.PositiveIntegerField(default=0, help_text="Failed attempts since the last success."),
                ),
                ("failing_since", models.DateTimeField(null=True)),
                ("paused_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="webhooks",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("kind", models.CharField(max_length=20)),
                ("data", models.JSONField(default=dict, encoder=django.core.serializers.json.DjangoJSONEncoder)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("delivered", "Delivered"),
                            ("failed", "Failed"),
                            ("withheld", "Withheld"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("due", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("attempted", models.DateTimeField(null=True)),
                ("status", models.PositiveSmallIntegerField(null=True)),
                ("error", models.TextField(blank=True)),
                (
                    "webhook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="catalogue.webhook"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="DownloadCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("count", models.BigIntegerField(default=0)),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="downloads",
                        to="catalogue.versionfile",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("file", "day"), name="one_count_a_day")],
            },
        ),
        migrations.AddConstraint(
            model_name="harvestsource",
            constraint=models.UniqueConstraint(fields=("organisation", "url"), name="one_source_per_address"),
        ),
        migrations.AddConstraint(
            model_name="harvestedrecord",
            constraint=models.UniqueConstraint(fields=("source", "key"), name="one_dataset_per_record"),
        ),
        migrations.AddConstraint(
            model_name="marketplace",
            constraint=models.UniqueConstraint(fields=("dataset", "user"), name="authorised_once"),
        ),
        migrations.AddConstraint(
            model_name="registration",
            constraint=models.UniqueConstraint(fields=("dataset", "number"), name="registered_once"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["webhook", "state", "due"], name="catalogue_d_webhook_ec458a_idx"),
        ),
    ]
