import django.db.models.deletion
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0005_streams"),
    ]

    operations = [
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
                    ("source", "Source"),
                    ("source timer", "Source Timer"),
                    ("webhooks", "Webhooks"),
                    ("webhook timer", "Webhook Timer"),
                    ("doi", "Doi"),
                    ("offer", "Offer"),
                    ("rendering", "Rendering"),
                    ("stream", "Stream"),
                    ("cut timer", "Cut Timer"),
                    ("silence", "Silence"),
                    ("drift", "Drift"),
                    ("baseline", "Baseline"),
                    ("baseline check", "Baseline Check"),
                    ("sample", "Sample"),
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="Baseline",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("report", models.JSONField(null=True)),
                ("error", models.TextField(blank=True)),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("source", models.CharField(help_text="The name of the table's file.", max_length=255)),
                ("source_table", models.TextField(blank=True)),
                ("parameters", models.JSONField()),
                ("cost", models.JSONField(default=dict)),
                ("parts", models.JSONField(default=list, help_text="The storage key of the file, once there is one.")),
                ("size", models.BigIntegerField(default=0)),
                ("sha256", models.CharField(blank=True, max_length=64)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("started", models.DateTimeField(null=True)),
                ("ended", models.DateTimeField(null=True)),
                (
                    "shared",
                    models.BooleanField(help_text="A maintainer's is the dataset's. Anyone else's is their own."),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="baselines", to="catalogue.dataset"
                    ),
                ),
                (
                    "table",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.storedtable"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.version"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="StoredCollection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("classes", models.JSONField(help_text="Pairs of name and number, in order.")),
                ("profile", models.JSONField()),
                ("parts", models.JSONField(help_text="The storage keys of its thumbnails, a few hundred to a key.")),
                (
                    "reading",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="collection", to="catalogue.reading"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredPicture",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("split", models.CharField(blank=True, max_length=5)),
                (
                    "tags",
                    models.TextField(
                        help_text="The places of its classes and the kinds of its findings, each between bars."
                    ),
                ),
                ("details", models.JSONField()),
                ("findings", models.JSONField()),
                ("thumbnail", models.JSONField(help_text="Its part, and where it starts and ends in that.")),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pictures",
                        to="catalogue.storedcollection",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="SyntheticSample",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("report", models.JSONField(null=True)),
                ("error", models.TextField(blank=True)),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("source", models.CharField(help_text="The name of the table's file.", max_length=255)),
                ("source_table", models.TextField(blank=True)),
                ("parameters", models.JSONField()),
                ("cost", models.JSONField(default=dict)),
                ("parts", models.JSONField(default=list, help_text="The storage key of the file, once there is one.")),
                ("size", models.BigIntegerField(default=0)),
                ("sha256", models.CharField(blank=True, max_length=64)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("started", models.DateTimeField(null=True)),
                ("ended", models.DateTimeField(null=True)),
                ("seed", models.BigIntegerField()),
                ("rows", models.BigIntegerField(default=0)),
                ("first_rows", models.JSONField(default=dict, help_text="Its `columns`, and a few `rows`.")),
                ("objections", models.JSONField(default=list, help_text="Why it may not be offered.")),
                ("offered", models.DateTimeField(null=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="samples", to="catalogue.dataset"
                    ),
                ),
                (
                    "table",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.storedtable"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.version"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="BaselineCheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("report", models.JSONField(null=True)),
                ("error", models.TextField(blank=True)),
                (
                    "baseline",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="checks", to="catalogue.baseline"
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalogue.version"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "constraints": [models.UniqueConstraint(fields=("baseline", "version"), name="checked_once")],
            },
        ),
    ]
