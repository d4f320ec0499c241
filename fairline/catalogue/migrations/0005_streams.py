import django.db.models.deletion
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
                    ("webhooks", "Webhooks"),
                    ("webhook timer", "Webhook Timer"),
                    ("doi", "Doi"),
                    ("offer", "Offer"),
                    ("rendering", "Rendering"),
                    ("silence", "Silence"),
                ],
                max_length=20,
            ),
        ),
    ]
