"""A private PostgreSQL instance."""

import shutil
import subprocess
from pathlib import Path

from .bed import Bed
from .console import Step, StepFailed
from .database import Database
from .layout import POSTGRES_PORT
from .paths import IS_ROOT

INSTALLED = Path("/usr/lib/postgresql")
# PostgreSQL refuses to run as root.
USER = "postgres"
AS_USER = ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups"] if IS_ROOT else []


def program(bed: Bed, name: str) -> Path:
    """Of the version that made the data, or else of the newest."""
    marker = bed.folder / "postgres/PG_VERSION"
    versions = [int(path.parts[-3]) for path in INSTALLED.glob("[0-9][0-9]/bin/initdb")]
    version = int(marker.read_text()) if marker.exists() else max(versions, default=0)
    if version not in versions:
        raise StepFailed(f"the data in {bed.folder} needs the package postgresql-{version or ''}")
    return INSTALLED / str(version) / "bin" / name


def server_command(bed: Bed) -> list[str | Path]:
    settings = {
        "listen_addresses": bed.address("storage"),
        "port": POSTGRES_PORT,
        "unix_socket_directories": "",
        # Each transfer to a secondary takes one or two.
        "max_connections": 300,
    }
    options = [f"--{name}={value}" for name, value in settings.items()]
    return [*AS_USER, program(bed, "postgres"), "-D", bed.folder / "postgres", *options]


def create(bed: Bed) -> None:
    if (bed.folder / "postgres").exists():
        return
    # Made aside, so that an interrupted run leaves no half-made database.
    scratch = bed.folder / "postgres.partial"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(mode=0o700)
    (scratch / "password").write_text(bed.secrets["postgres"])
    if IS_ROOT:
        for path in (scratch, scratch / "password"):
            shutil.chown(path, USER)
        if subprocess.run([*AS_USER, "test", "-w", scratch], check=False).returncode:
            raise StepFailed(
                f"the user {USER} cannot reach {bed.folder}; set PQDNS_DATA to another folder"
            )
    options = ["--username=postgres", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
    initdb: list[str | Path] = [
        program(bed, "initdb"),
        *options,
        f"--pwfile={scratch}/password",
        scratch / "data",
    ]
    Step("Making the database", bed.logs / "initdb.log").run([*AS_USER, *initdb], Path("/"))
    (scratch / "data").rename(bed.folder / "postgres")
    shutil.rmtree(scratch)


def client(bed: Bed) -> Database:
    return Database(bed.layout.primary.database, bed.secrets, program(bed, "psql").parent)
