"""What a test bed does to its PostgreSQL as the superuser: roles, dumps and restores."""

import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .console import Step
from .layout import Place
from .paths import CHECKOUT, POWERDNS_SCHEMA
from .store import ROLES

# A restore leaves it in the data folder, and the next start loads it.
DUMP = "database.dump"
# These are code, and each start makes them afresh.
NOT_DUMPED = ("edge", "findings", "viewers")


@dataclass
class Database:
    place: Place
    secrets: Mapping[str, str]
    # The folder of psql and its kin.
    programs: Path = Path("/usr/bin")

    def is_ready(self) -> bool:
        asked = [str(self.programs / "pg_isready"), "-q"]
        return not subprocess.run(asked, env=self._environment, check=False).returncode

    def set_up(self, folder: Path, step: Step) -> None:
        """Safe to run again after a crash at any point."""
        self._set_up_roles(step)
        if (dump := folder / DUMP).exists():
            afresh = ["--clean", "--if-exists", "--create", "--exit-on-error"]
            self._run(step, "pg_restore", *afresh, "--dbname=postgres", dump)
            self._set_up_roles(step)
            dump.unlink()

    def dump(self, path: Path, step: Step) -> None:
        left_out = [f"--exclude-schema={name}" for name in NOT_DUMPED]
        self._run(step, "pg_dump", "--format=custom", "-Z1", *left_out, f"--file={path}", "pqdns")

    def _set_up_roles(self, step: Step) -> None:
        script = CHECKOUT / "services/postgres/setup.sql"
        self._run(step, "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", f"--file={script}")

    def _run(self, step: Step, program: str, *arguments: str | Path) -> None:
        step.run([self.programs / program, *arguments], env=self._environment)

    @property
    def _environment(self) -> dict[str, str]:
        return {
            "PGHOST": self.place.address,
            "PGPORT": str(self.place.port),
            "PGUSER": "postgres",
            "PGPASSWORD": self.secrets["postgres"],
            "PQDNS_POWERDNS_SCHEMA": str(POWERDNS_SCHEMA),
            **{f"PQDNS_{role.upper()}_PASSWORD": self.secrets[role] for role in ROLES},
        }
