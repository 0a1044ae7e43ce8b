from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Secondary",
            fields=[
                ("name", models.CharField(max_length=16, primary_key=True, serialize=False)),
                ("in_step_at", models.DateTimeField(null=True)),
                ("problem", models.TextField(default="")),
            ],
            options={
                "ordering": ("name",),
            },
        ),
    ]
