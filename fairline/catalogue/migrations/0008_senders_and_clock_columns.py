import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0007_operations"),
    ]

    operations = [
        migrations.AddField(
            model_name="invitation",
            name="sender",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="stream",
            name="clock_column",
            field=models.TextField(blank=True, help_text="The time of day, where the time column is sent as dates."),
        ),
    ]
