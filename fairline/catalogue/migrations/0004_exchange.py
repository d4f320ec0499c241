import django.db.models.deletion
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
            name="Rendering",
            fields=[
                (
                    "dataset",
                    models.OneToOneField(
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
        migrations.AddField(
            model_name="dataset",
            name="remote",
            field=models.JSONField(blank=True, default=dict, help_text="What a harvested dataset has at its source."),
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
                    ("rendering", "Rendering"),
                ],
                max_length=20,
            ),
        ),
    ]
