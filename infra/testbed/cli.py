"""The subcommands of ./testbed."""

import argparse
import json
import os
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from typing import NoReturn

from . import backup, packages, postgres, startup, status, supervisor
from .bed import Bed
from .build import build_everything, build_for_images
from .console import StepFailed, say
from .paths import DATA, PYTHON
from .testing import run_checks

INTERRUPTED = 130


def up(bed: Bed, detach: bool) -> int:
    bed.create()
    build_everything()
    problems = startup.start(bed)
    print(startup.what_to_try(bed), flush=True)
    if problems:
        say("\n".join(["\nBut these zones are not healthy:", *problems]))
    if detach:
        return 1 if problems else 0
    say("Press Ctrl-C to stop it.")
    session = bed.run / "session"
    ours = session.read_text()
    try:
        # Until `down`, or another `up`, has stopped what this one started.
        while session.read_text() == ours:
            time.sleep(0.5)
    except FileNotFoundError:
        pass
    except KeyboardInterrupt:
        return down(bed)
    return 0


def down(bed: Bed) -> int:
    say(
        f"Stopped. The data stays in {bed.folder}."
        if supervisor.stop(bed)
        else "It was not running."
    )
    return 0


def show_status(bed: Bed, as_json: bool) -> int:
    found = status.gather(bed)
    print(json.dumps(found, indent=2) if as_json else status.describe(bed, found))
    return 0 if found["healthy"] else 1


def test(arguments: list[str]) -> int:
    full = arguments[:1] == ["full"]
    build_everything(for_tests=True, full=full)
    return 0 if run_checks(full, arguments[full:]) else 1


def run(bed: Bed, command: list[str]) -> NoReturn:
    if not command:
        raise StepFailed("say what to run, as in: ./testbed run pqdns algorithms")
    is_bench = command[:2] == ["pqdns", "bench"] and bool({"serve", "resolvers"} & set(command))
    if is_bench or not PYTHON.exists():
        build_everything(for_bench=is_bench)
    _become(command, startup.user_environment(bed))


def manage(bed: Bed, arguments: list[str]) -> NoReturn:
    _must_be_up(bed)
    _become(*startup.manage_command(bed, *arguments))


def back_up(bed: Bed, file: str) -> int:
    _must_be_up(bed)
    backup.write(bed.folder, postgres.client(bed), file)
    return 0


def restore(bed: Bed, file: str) -> int:
    packages.install()
    backup.unpack(bed.folder, file)
    return up(Bed(bed.folder), detach=True)


def _must_be_up(bed: Bed) -> None:
    if not supervisor.processes(bed):
        raise StepFailed("the test bed is down; start it with ./testbed up --detach")


def _become(command: Sequence[str], environment: Mapping[str, str]) -> NoReturn:
    # Python ignores SIGPIPE, and the new program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvpe(command[0], list(command), environment)
    except OSError as error:
        raise StepFailed(f"cannot run {command[0]}: {error.strerror}") from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./testbed", description="Build, run and test a local pqdns."
    )
    add = parser.add_subparsers(dest="command", required=True, metavar="COMMAND").add_parser
    add("up", help="install what is missing, build, and start everything").add_argument(
        "--detach", action="store_true", help="exit once it is up, and leave it running"
    )
    add("build", help="only build, as the container images do")
    add("down", help="stop everything, and keep the data")
    add("status", help="say what runs and where; exit 1 if a part is down").add_argument(
        "--json", action="store_true"
    )
    add(
        "test",
        help="run the linters and tests; `test full` adds the long ones",
        usage="./testbed test [full] [ARGUMENTS FOR PYTEST]",
    )
    add(
        "run",
        help="run a command with pqdns, pdnsutil and rec_control on the PATH",
        usage="./testbed run COMMAND...",
    )
    for name, meaning in (
        ("backup", "write the database and the keys to a file, under a passphrase"),
        ("restore", "start a test bed from a backup, in an empty data folder"),
    ):
        add(name, help=meaning, epilog="PQDNS_PASSPHRASE saves typing it.").add_argument(
            "file", metavar="FILE", help="or - for the standard stream"
        )
    add("manage", help="run one of Django's management commands", add_help=False)
    return parser


def main() -> int:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    try:
        match sys.argv[1:]:
            case ["run", "--", *command] | ["run", *command] if command[:1] != ["--help"]:
                run(Bed(DATA), command)
            case ["manage", *arguments]:
                manage(Bed(DATA), arguments)
            case ["test", *arguments] if "--help" not in arguments:
                return test(arguments)
        options = _parser().parse_args()
        match options.command:
            case "build":
                build_for_images()
                return 0
            case "up":
                return up(Bed(DATA), options.detach)
            case "down":
                return down(Bed(DATA))
            case "backup":
                return back_up(Bed(DATA), options.file)
            case "restore":
                return restore(Bed(DATA), options.file)
            case _:
                return show_status(Bed(DATA), options.json)
    except (StepFailed, PermissionError) as error:
        say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
