"""Sets of keys, and BIND-style key files."""

import os
import re
import time
from collections.abc import Iterable
from pathlib import Path

from ._native import InputError, Key
from .algorithms import algorithm_named
from .names import ascii_name

SUFFIXES = (".private", ".key")
MAX_KEY_FILE_BYTES = 1 << 20


def generate_keys(zone: str, algorithm: str, avoid_tags: Iterable[int] = ()) -> list[Key]:
    """A KSK and a ZSK, or one combined key where two would not fit in a message."""
    row, keys, taken = algorithm_named(algorithm), [], list(avoid_tags)
    for ksk in (True,) if row.combined_key else (True, False):
        keys.append(Key.generate(ascii_name(zone), row.name, ksk=ksk, avoid_tags=taken))
        taken.append(keys[-1].tag)
    return keys


def tags_in(directory: Path, zone: str) -> list[int]:
    """The tags of the keys that a folder holds for a zone."""
    pattern = re.compile(rf"K{re.escape(_file_safe(ascii_name(zone)))}\+\d+\+(\d+)\.key")
    found = (pattern.fullmatch(path.name) for path in directory.glob("K*.key"))
    return [int(match[1]) for match in found if match and int(match[1]) < 1 << 16]


def save_key(key: Key, directory: str | Path = ".") -> Path:
    """Writes both files with mode 0600, never over another, and gives their base name."""
    base = Path(directory, f"K{_file_safe(key.zone)}+{key.number:03}+{key.tag:05}")
    heading = f"; {'KSK' if key.ksk else 'ZSK'} {key.tag} ({key.algorithm}) for {key.zone}"
    # BIND's `dnssec-signzone -S` passes over a key that has no dates.
    now = time.strftime("%Y%m%d%H%M%S", time.gmtime())
    dates = "".join(f"{event}: {now}\n" for event in ("Created", "Publish", "Activate"))
    contents = (key.private_text() + dates, f"{heading}\n{key.dnskey}\n")
    for suffix, content in zip(SUFFIXES, contents, strict=True):
        with open(f"{base}{suffix}", "x", opener=_for_owner_only) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    return base


def load_key(path: str | Path) -> Key:
    """From either file of a key, or their base name."""
    base = re.sub(r"\.(key|private)?$", "", os.fspath(path))
    private, public = (_read(f"{base}{suffix}") for suffix in SUFFIXES)
    return Key.from_text(base, public, private)


def _read(path: str) -> str:
    if os.path.getsize(path) > MAX_KEY_FILE_BYTES:
        raise InputError(f"{path}: over 1 MiB, so it is not a key file")
    return Path(path).read_text(encoding="utf-8-sig", errors="replace")


def _for_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _file_safe(zone: str) -> str:
    return zone.replace("/", "%2F")


def data_of_ds(line: str) -> str:
    """Of a DS record in zone-file form: its key tag, algorithm, digest type and digest."""
    return line.partition(" DS ")[2]
