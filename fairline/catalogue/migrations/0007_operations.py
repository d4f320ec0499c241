import django.utils.timezone
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0006_learning"),
    ]

    operations = [
        migrations.CreateModel(
            name="Installation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "format",
                    models.PositiveIntegerField(help_text="The version of the layout of the database and the store."),
                ),
                (
                    "uuid",
                    models.UUIDField(
                        default=uuid.uuid4, help_text="Keeps its backups from replacing those of another."
                    ),
                ),
                (
                    "collected",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When unused files were last looked for."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300, unique=True)),
                ("seen", models.DateTimeField()),
            ],
        ),
        migrations.AddField(
            model_name="file",
            name="touched",
            field=models.DateTimeField(default=django.utils.timezone.now, help_text="When these bytes last arrived."),
        ),
        migrations.AddField(
            model_name="job",
            name="excused",
            field=models.PositiveIntegerField(default=0, help_text="The attempts that an outage cut short."),
        ),
        migrations.AddField(
            model_name="job",
            name="long",
            field=models.BooleanField(default=False, help_text="Long jobs never take every worker."),
        ),
        migrations.AddField(
            model_name="organisation",
            name="quota",
            field=models.BigIntegerField(
                blank=True, help_text="In bytes. If null, the site's default applies.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="attempts",
            field=models.PositiveIntegerField(default=0),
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
                    ("baseline", "Baseline"),
                    ("baseline check", "Baseline Check"),
                    ("sample", "Sample"),
                    ("collection", "Collection"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state", "heartbeat"], name="catalogue_j_state_6a7b96_idx"),
        ),
    ]
