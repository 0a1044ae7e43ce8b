"""zones/rollovers.toml: the worker follows it, and the site publishes its schedule."""

import tomllib
from datetime import UTC, datetime
from functools import cache

from django.conf import settings
from pydantic import BaseModel, ConfigDict, Field, field_validator

from pqdns import algorithm_named
from pqdns.drills.choices import TTLS

TURNS_SHOWN = 5


class Rolling(BaseModel):
    model_config = ConfigDict(extra="forbid")
    algorithms: list[str] = Field(min_length=2)
    every_minutes: int = Field(gt=0)
    ttl: int = Field(ge=TTLS[0], le=TTLS[-1])

    @field_validator("algorithms")
    @classmethod
    def _known(cls, typed: list[str]) -> list[str]:
        return [algorithm_named(name).name for name in typed]

    def turns(self, now: datetime) -> list[tuple[datetime, str]]:
        """When a move starts and where it goes: the latest, and then those to come."""
        period = 60 * self.every_minutes
        latest = int(now.timestamp()) // period
        return [
            (datetime.fromtimestamp(n * period, UTC), self.algorithms[n % len(self.algorithms)])
            for n in range(latest, latest + TURNS_SHOWN)
        ]


class Policy(BaseModel):
    model_config = ConfigDict(extra="forbid")
    cases: list[str]
    zsk_days: int = Field(gt=0)
    ksk_days: int = Field(gt=0)
    at_once: int = Field(ge=0)
    rolling: Rolling


@cache
def policy() -> Policy:
    return Policy(**tomllib.loads((settings.ZONE_DATA / "rollovers.toml").read_text()))


def rolling_zone() -> str:
    return f"rolling.{settings.DOMAIN}"
