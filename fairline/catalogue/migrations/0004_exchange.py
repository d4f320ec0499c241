from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0003_description_sharing_and_audit"),
    ]

    operations = [
        migrations.AddField(
            model_name="dataset",
            name="remote",
            field=models.JSONField(blank=True, default=dict, help_text="What a harvested dataset has at its source."),
        ),
    ]
