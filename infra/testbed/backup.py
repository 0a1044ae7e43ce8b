"""A backup: the database, the secrets and the settings, in a tar file that scrypt encrypts."""

import getpass
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from . import store
from .console import Step, StepFailed, say
from .database import DUMP, Database

FORMAT = "1"
# The secrets go last: with them, a restore is whole.
MEMBERS = ("manifest.json", DUMP, "settings.json", "secrets.json")
# 128 MB, so that the smallest machine can open what the largest made.
COST = ("--logN", "17", "-r", "8", "-p", "1")
MIN_PASSPHRASE_LENGTH = 12
STANDARD_STREAM = "-"


def write(folder: Path, database: Database, target: str) -> None:
    if target == STANDARD_STREAM and sys.stdout.isatty():
        raise StepFailed("send the backup to a file; docker compose run needs -T for that")
    passphrase = _passphrase(is_new=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix="backup-") as name:
        scratch = Path(name)
        database.dump(scratch / DUMP, Step("Copying the database", scratch / "log"))
        store.save(scratch / "manifest.json", {"format": FORMAT})
        for kept in ("settings.json", "secrets.json"):
            store.save(scratch / kept, store.load(folder / kept))
        with tarfile.open(scratch / "tar", "w") as archive:
            for member in MEMBERS:
                archive.add(scratch / member, member)
        if target == STANDARD_STREAM:
            _scrypt(passphrase, "cannot write the backup", "enc", *COST, scratch / "tar")
            return
        # An earlier backup of this name stays whole until the new one is.
        partial = Path(f"{target}.partial").absolute()
        try:
            _scrypt(passphrase, f"cannot write {target}", "enc", *COST, scratch / "tar", partial)
            partial.replace(target)
        except OSError as error:
            raise StepFailed(f"cannot write {target}: {error.strerror}") from None
        finally:
            partial.unlink(missing_ok=True)
    say(f"Wrote {target}. Only the passphrase opens it.")


def unpack(folder: Path, source: str) -> None:
    """The next start loads the database."""
    if (folder / "secrets.json").exists() or (folder / "postgres").exists():
        raise StepFailed(
            f"{folder} holds a test bed, and a restore would lose its keys. "
            "Restore into an empty one."
        )
    passphrase = _passphrase(is_new=False)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix="restore-") as name:
        scratch = Path(name)
        sealed = source if source == STANDARD_STREAM else Path(source).absolute()
        _scrypt(passphrase, f"cannot open {source}", "dec", "-f", sealed, scratch / "tar")
        _extract(scratch, MEMBERS[:1], source)
        if (found := store.load(scratch / MEMBERS[0]).get("format")) != FORMAT:
            raise StepFailed(f"{source} has format {found}; it needs a later release of pqdns")
        _extract(scratch, MEMBERS[1:], source)
        for member in MEMBERS[1:]:
            (scratch / member).replace(folder / member)


def _extract(scratch: Path, members: tuple[str, ...], source: str) -> None:
    try:
        with tarfile.open(scratch / "tar") as archive:
            for member in members:
                (scratch / member).touch(mode=0o600)
                if content := archive.extractfile(member):
                    with (scratch / member).open("wb") as file:
                        shutil.copyfileobj(content, file)
    except (tarfile.TarError, KeyError):
        raise StepFailed(f"{source} is not a backup of pqdns") from None


def _scrypt(passphrase: str, failure: str, action: str, *arguments: str | Path) -> None:
    done = subprocess.run(
        ["scrypt", action, "--passphrase", "env:PASSPHRASE", *arguments],
        env={"PATH": os.environ["PATH"], "PASSPHRASE": passphrase},
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    if done.returncode:
        damaged = "it is not a backup of pqdns, or is cut short or damaged"
        said = done.stderr.strip().removeprefix("scrypt: ")
        raise StepFailed(f"{failure}: {damaged if 'not valid' in said else said}")


def _passphrase(*, is_new: bool) -> str:
    if not (given := os.environ.get("PQDNS_PASSPHRASE")):
        if not sys.stdin.isatty():
            raise StepFailed("set PQDNS_PASSPHRASE, or run this in a terminal to type it")
        given = getpass.getpass("Passphrase: ")
        if is_new and getpass.getpass("And again: ") != given:
            raise StepFailed("the two passphrases differ")
    # A file that holds it may end its line in any way.
    if is_new and len(given.strip()) < MIN_PASSPHRASE_LENGTH:
        raise StepFailed(f"the passphrase needs at least {MIN_PASSPHRASE_LENGTH} characters")
    return given.strip()
