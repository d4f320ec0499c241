import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0004_exchange"),
    ]

    operations = [
        migrations.CreateModel(
            name="Watch",
            fields=[
                (
                    "dataset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="catalogue.dataset",
                    ),
                ),
                (
                    "silent_after",
                    models.DateTimeField(help_text="The last batch before the last announced silence.", null=True),
                ),
                (
                    "sensors",
                    models.JSONField(
                        default=dict, help_text="By a digest of each name: its readings, since when, if told."
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="upload",
            name="doubt",
            field=models.TextField(blank=True, help_text="What a source seems to have sent in place of data."),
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
                    ("drift", "Drift"),
                    ("silence", "Silence"),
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
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="Cut",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("holds", models.JSONField(default=list, help_text="The stream's holds when it was made.")),
                (
                    "upload",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="cut", to="catalogue.upload"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.TextField(help_text="The address, without the values of its query.")),
                ("sealed", models.TextField(help_text="The whole address and the credentials, encrypted.")),
                (
                    "credentials",
                    models.JSONField(default=list, help_text="The kinds that are stored: header, basic and query."),
                ),
                (
                    "name",
                    models.CharField(
                        blank=True,
                        help_text="Left blank, it is taken from the first answer.",
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[^./\\\\\\x00-\\x1f][^/\\\\\\x00-\\x1f]*\\Z",
                                "Give a file's name, such as prices.csv.",
                            )
                        ],
                        verbose_name="file name",
                    ),
                ),
                (
                    "every_minutes",
                    models.PositiveIntegerField(
                        default=1440,
                        help_text="1440 is daily. 0 checks only on request.",
                        validators=[django.core.validators.MaxValueValidator(527040)],
                        verbose_name="minutes between checks",
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(
                        default=0, help_text="Counts edits, so that an overtaken check is dropped."
                    ),
                ),
                ("next_check", models.DateTimeField(null=True)),
                ("checked", models.DateTimeField(null=True)),
                ("failures", models.PositiveIntegerField(default=0, help_text="In a row.")),
                ("error", models.TextField(blank=True)),
                ("stopped", models.BooleanField(default=False)),
                (
                    "validators",
                    models.JSONField(default=dict, help_text="The headers that make a request conditional."),
                ),
                ("sha256", models.CharField(blank=True, max_length=64)),
                ("doubted_sha256", models.CharField(blank=True, max_length=64)),
                (
                    "dismissed_doubt",
                    models.TextField(blank=True, help_text="One that a maintainer overruled by releasing the file."),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sources", to="catalogue.dataset"
                    ),
                ),
                (
                    "doubted_upload",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="catalogue.upload"
                    ),
                ),
                (
                    "record",
                    models.ForeignKey(
                        help_text="The harvested dataset that lists the file.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="catalogue.dataset",
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="catalogue.upload"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        help_text="Who set it. Its uploads are theirs.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Stream",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("time_column", models.TextField(blank=True)),
                ("sensor_column", models.TextField(blank=True, help_text="Blank for one sensor.")),
                ("columns", models.JSONField(default=list, help_text="Pairs of name and type, in order.")),
                (
                    "shown_columns",
                    models.JSONField(default=list, help_text="The names of those that have passed the scan."),
                ),
                ("interval_seconds", models.FloatField(null=True)),
                (
                    "given",
                    models.JSONField(
                        default=list, help_text="The settings that a maintainer chose, which are not inferred."
                    ),
                ),
                ("read_as", models.JSONField(default=dict)),
                ("checks", models.JSONField(default=dict)),
                ("monitor", models.BinaryField(default=b"", help_text="The checks' state. If empty, it is rebuilt.")),
                (
                    "revision",
                    models.BigIntegerField(default=0, help_text="Rises whenever that state or its inputs change."),
                ),
                ("metrics", models.JSONField(default=dict)),
                (
                    "drifts",
                    models.JSONField(default=list, help_text="Recent events, each with its sensor, column and time."),
                ),
                (
                    "holds",
                    models.JSONField(
                        default=list, help_text="Findings that keep new readings from all but maintainers."
                    ),
                ),
                ("last_received", models.DateTimeField(null=True)),
                ("cut_seconds", models.PositiveIntegerField(default=86400, null=True)),
                ("cut_count", models.PositiveIntegerField(default=1000000, null=True)),
                ("cut_on_drift", models.BooleanField(default=False)),
                ("periods", models.PositiveIntegerField(default=0, help_text="How many files have been cut from it.")),
                (
                    "dataset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="stream", to="catalogue.dataset"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        help_text="In whose name automatic cuts are made.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SetAside",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("received", models.DateTimeField(default=django.utils.timezone.now)),
                ("time", models.DateTimeField(null=True)),
                ("reading", models.JSONField(help_text="Its cells as text, or its line if that could not be read.")),
                ("reason", models.TextField()),
                (
                    "cut",
                    models.ForeignKey(
                        help_text="The period it arrived in.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="catalogue.cut",
                    ),
                ),
                (
                    "stream",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="set_aside", to="catalogue.stream"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.AddField(
            model_name="cut",
            name="stream",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="cuts", to="catalogue.stream"
            ),
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=255)),
                ("digest", models.CharField(max_length=64)),
                ("accepted", models.PositiveIntegerField()),
                ("repeated", models.PositiveIntegerField()),
                ("set_aside", models.PositiveIntegerField()),
                (
                    "stream",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="receipts",
                        to="catalogue.stream",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("stream", "key"), name="one_batch_of_a_key")],
            },
        ),
        migrations.CreateModel(
            name="StreamPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "stage",
                    models.CharField(
                        choices=[("received", "Received"), ("checked", "Checked"), ("shown", "Shown")],
                        default="received",
                        max_length=10,
                    ),
                ),
                ("first", models.DateTimeField()),
                ("last", models.DateTimeField()),
                ("rows", models.BigIntegerField()),
                (
                    "received",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When the first of them arrived."
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        blank=True, help_text="Where it is in the store, once it has been cut.", max_length=200
                    ),
                ),
                (
                    "fingerprints",
                    models.CharField(blank=True, help_text="Where a treated part's keyed hashes are.", max_length=200),
                ),
                ("content", models.BinaryField(default=b"")),
                (
                    "cut",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="parts",
                        to="catalogue.cut",
                    ),
                ),
                (
                    "stream",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parts",
                        to="catalogue.stream",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stream_parts",
                        to="catalogue.version",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["stream", "last"], name="catalogue_s_stream__120562_idx"),
                    models.Index(fields=["stream", "cut", "stage"], name="catalogue_s_stream__f94171_idx"),
                ],
            },
        ),
    ]
