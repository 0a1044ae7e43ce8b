from django.db import models


class Secondary(models.Model):
    """What the worker last found of one."""

    name = models.CharField(primary_key=True, max_length=16)
    in_step_at = models.DateTimeField(null=True)
    problem = models.TextField(default="")

    class Meta:
        ordering = ("name",)
