"""The settings that a local and a public test bed share. Each is given as PQDNS_NAME."""

from collections.abc import Mapping

from .console import StepFailed

SHARED = {
    "PARENT_ALGORITHM": "p256",
    "SIGNATURE_DAYS": "14",
    "CHECK_SECONDS": "120",
    "ALERT_SECONDS": "600",
    "WATCH_HOURS": "24",
    "LOOKUPS_PER_MINUTE": "1200",
    "PROBES_PER_HOUR": "120",
    "PROBE_POOL": "60",
}
RANGES = {
    "WEB_PORT": range(1024, 65536),
    "IPV6_PORT": range(1024, 65535),
    "SECONDARIES": range(5),
    "GRAFANA": range(2),
    "SIGNATURE_DAYS": range(2, 366),
    "CHECK_SECONDS": range(10, 3601),
    "ALERT_SECONDS": range(5, 86_401),
    "WATCH_HOURS": range(1, 721),
    "LOOKUPS_PER_MINUTE": range(1, 1_000_001),
    "PROBES_PER_HOUR": range(1, 1_000_001),
    "PROBE_POOL": range(1, 301),
}


def check_numbers(settings: Mapping[str, str]) -> None:
    for name in RANGES.keys() & settings.keys():
        if not (settings[name].isdecimal() and int(settings[name]) in RANGES[name]):
            limits = f"from {RANGES[name][0]} to {RANGES[name][-1]}"
            raise StepFailed(f"PQDNS_{name} must be a number {limits}, not {settings[name]!r}")
