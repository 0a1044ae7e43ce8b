"""The pqdns command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import os
import sys
from collections.abc import Sequence

from .._native import InputError
from ..errors import NoAnswer
from . import algorithms, bench, doctor, drill, keygen, lookup, probe, sign, verify
from .output import Exit, complain

COMMANDS = (algorithms, keygen, sign, verify, lookup, probe, drill, doctor, bench)
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="pqdns",
        description="Sign and verify DNS zones, and test resolvers, with post-quantum algorithms.",
        epilog="Exit status: 0 good; 1 the thing checked is bad; "
        "2 wrong usage or unreadable input; 3 no conclusion.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="report as JSON")
        command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    try:
        status: Exit = arguments.run(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # As after `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except NoAnswer as error:
        complain(str(error))
        return Exit.NO_CONCLUSION
    except InputError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return Exit.UNUSABLE
