from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0006_learning"),
    ]

    operations = [
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300, unique=True)),
                ("seen", models.DateTimeField()),
            ],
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
        migrations.AlterField(
            model_name="job",
            name="attempts",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state", "heartbeat"], name="catalogue_j_state_6a7b96_idx"),
        ),
    ]
