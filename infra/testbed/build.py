"""Builds all that a test bed runs: both forks, the Rust parts and the Python environment."""

import fcntl
import filecmp
import os
import shutil
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from pathlib import Path

from . import packages, peers
from .console import Step, cancelled, say
from .forks import AUTH, RECURSOR
from .paths import (
    BUILD,
    CACHE,
    CARGO_TARGET,
    CHECKOUT,
    EDGE,
    ENGINE,
    LOGS,
    POWERDNS_SCHEMA,
    PYTHON,
    VENV,
)

IMPORT_PATHS = [".", "lib/pqdns/python", "services/signer-worker", "infra"]
CRATES = ["pqsig", "pqzone", "pdns-engine", "pqdns-native", "pqdns-edge"]
PRODUCTS = {
    "libpdns_engine.so": ENGINE,
    "pqdns-edge": EDGE,
    "lib_native.so": CHECKOUT / "lib/pqdns/python/pqdns/_native.abi3.so",
}


def build_everything(
    *, to_run: bool = True, for_tests: bool = False, full: bool = False, for_bench: bool = False
) -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    BUILD.mkdir(exist_ok=True)
    # Private, because the edge may be granted port 53.
    EDGE.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say("Waiting for another ./testbed to finish building ...")
            fcntl.flock(lock, fcntl.LOCK_EX)
        packages.install(to_run=to_run, for_tests=for_tests, full=full, for_bench=for_bench)
        benched = peers.BENCHED if for_tests or for_bench else ()
        peers.unpack(peers.RESOLVERS * to_run + benched + peers.FOR_LONG_TESTS * full)
        os.environ["PATH"] = packages.search_path()
        if not (AUTH.home.exists() and RECURSOR.home.exists()):
            say("The first build takes about 15 minutes on two cores. Later ones reuse it.")
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(job) for job in (AUTH.build, RECURSOR.build, _rust)]
            jobs.append(pool.submit(_python, for_tests))
            _wait(jobs)
        for job in jobs:
            job.result()
        _put_in_place(AUTH.home / POWERDNS_SCHEMA.name, POWERDNS_SCHEMA)


def build_for_images() -> None:
    """Leaves the programs in .build/bin, where the Dockerfile takes them from."""
    build_everything(to_run=False)
    (BUILD / "bin").mkdir(exist_ok=True)
    for program in (EDGE, *AUTH.home.glob("pdns*"), *RECURSOR.home.iterdir()):
        _put_in_place(program, BUILD / "bin" / program.name)


def _wait(jobs: list[Future[None]]) -> None:
    try:
        for job in as_completed(jobs):
            if job.exception() and not all(other.done() for other in jobs):
                say(f"error: {job.exception()}\nThe other builds go on, for the next run to reuse.")
    except KeyboardInterrupt:
        cancelled.set()
        raise


def cargo_environment() -> dict[str, str]:
    # The extension uses Python's stable interface, so building it needs no interpreter.
    return {**os.environ, "CARGO_TARGET_DIR": str(CARGO_TARGET), "PYO3_NO_PYTHON": "1"}


def _rust() -> None:
    step, env = Step("Building the Rust parts", LOGS / "cargo.log"), cargo_environment()
    # Checkouts share the compiled dependencies. Cargo goes by file times, so it could take
    # another checkout's build of our own crates for this one's.
    marker = CARGO_TARGET / "checkout"
    if marker.exists() and marker.read_text() != str(CHECKOUT):
        step.run(["cargo", "clean", "--release", *(f"-p{name}" for name in CRATES)], CHECKOUT, env)
    CARGO_TARGET.mkdir(parents=True, exist_ok=True)
    marker.write_text(str(CHECKOUT))
    step.run(["cargo", "build", "--release"], CHECKOUT, env)
    for name, target in PRODUCTS.items():
        _put_in_place(CARGO_TARGET / "release" / name, target)
    step.done()


def _put_in_place(built: Path, target: Path) -> None:
    if not (target.exists() and filecmp.cmp(built, target)):
        # A new file, because a running program may have the old one mapped.
        target.unlink(missing_ok=True)
        shutil.copy2(built, target)


def _python(for_tests: bool) -> None:
    requirements = CHECKOUT / ("requirements-test.txt" if for_tests else "requirements.txt")
    wanted = "".join(path.read_text() for path in sorted(CHECKOUT.glob("requirements*.txt")))
    wanted += f"{CHECKOUT} {sys.version_info[:2]} {IMPORT_PATHS}"
    marker = VENV / f"{requirements.name}.installed"
    if PYTHON.exists() and marker.exists() and marker.read_text() == wanted:
        return
    step = Step("Installing the Python packages", LOGS / "pip.log")
    step.run([sys.executable, "-m", "venv", VENV])
    step.run([PYTHON, "-m", "pip", "install", "-r", requirements])
    where = [str(PYTHON), "-c", "import site; print(site.getsitepackages()[0], end='')"]
    site = Path(subprocess.run(where, capture_output=True, text=True, check=True).stdout)
    (site / "pqdns.pth").write_text("".join(f"{CHECKOUT / path}\n" for path in IMPORT_PATHS))
    command = VENV / "bin/pqdns"
    command.write_text('#!/bin/sh\nexec "${0%/*}/python" -P -m pqdns "$@"\n')
    command.chmod(0o755)
    marker.write_text(wanted)
    step.done()
