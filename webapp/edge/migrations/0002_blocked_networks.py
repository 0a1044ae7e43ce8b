from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("edge", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="BlockedNetwork",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("network", models.CharField(max_length=64, unique=True)),
                ("note", models.CharField(max_length=200)),
            ],
            options={
                "ordering": ("network",),
                "abstract": False,
            },
        ),
    ]
