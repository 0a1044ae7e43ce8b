"""The secrets of a test bed, and the private JSON files that hold them and its settings."""

import json
import os
import secrets
from pathlib import Path

from .console import StepFailed

SERVERS = ("root", "parent", "children")
ROLES = (*SERVERS, "signer", "webapp", "edge", "grafana")
# All that a secondary knows. None opens a key, or any table but telemetry's.
SHARED_WITH_SECONDARIES = ("edge", "cookie", "runs", "secondary", "transfer")
SECRETS = {*ROLES, *SHARED_WITH_SECONDARIES, "postgres", "redis", "api", "django", "vault"}
SECRETS |= {"token", "grafana-admin"}


def complete_secrets(folder: Path) -> dict[str, str]:
    """Makes those that are missing."""
    path = folder / "secrets.json"
    if not load(path).keys() >= SECRETS:
        save(path, {name: secrets.token_hex(32) for name in sorted(SECRETS)} | load(path))
    return load(path)


def load(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_text())) if path.exists() else {}
    except ValueError as error:
        raise StepFailed(f"{path} is not valid JSON: {error}") from None


def save(path: Path, values: dict[str, str]) -> None:
    partial = path.with_suffix(".partial")
    partial.touch(mode=0o600)
    with partial.open("w") as file:
        json.dump(values, file, indent=2)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
