"""Where sources, builds and data live."""

import os
import zlib
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
IS_ROOT = os.geteuid() == 0


def _outside_checkout(setting: str, for_root: str, xdg: str, in_home: str) -> Path:
    if chosen := os.environ.get(setting):
        return Path(chosen).resolve()
    # PostgreSQL will not run as root, and its user cannot enter root's home.
    base = Path(for_root) if IS_ROOT else Path(os.environ.get(xdg) or Path.home() / in_home)
    return base / "pqdns"


CACHE = _outside_checkout("PQDNS_CACHE", "/var/cache", "XDG_CACHE_HOME", ".cache")
DATA = _outside_checkout("PQDNS_DATA", "/var/lib", "XDG_STATE_HOME", ".local/state")

BUILD = CHECKOUT / ".build"
VENV = BUILD / "venv"
PYTHON = VENV / "bin/python"
ENGINE = BUILD / "libpdns_engine.so"
POWERDNS_SCHEMA = BUILD / "schema.pgsql.sql"
# Not in the checkout, which may lie where the kernel ignores a program's right to port 53.
EDGE = CACHE / "edges" / f"{zlib.crc32(os.fsencode(CHECKOUT)):08x}" / "pqdns-edge"
CARGO_TARGET = CACHE / "cargo"
LOGS = CACHE / "logs"
