"""One run of dnsperf, with DO set, counting only whole answers."""

import re
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ..errors import NoAnswer
from ..lookup import Question, ask
from ..servers import Server

# What dnsperf advertises.
BUFFER = 4096
SAMPLE = 40
TIMEOUT_SECONDS = 5
SOCKET_KILOBYTES = 4096
# dnsperf gives no thread more sockets than this.
CLIENTS_FOR_A_THREAD = 256


@dataclass(frozen=True)
class Load:
    transport: str
    names: str
    clients: int = 8
    outstanding: int = 64


@dataclass
class Run:
    """Rates are for each second."""

    answers: int
    answer_bytes: int
    truncated: int
    errors: int
    lost: int


def run(server: Server, load: Load, names: list[str], seconds: int, folder: Path) -> Run:
    questions = folder / "questions"
    questions.write_text("".join(f"{name} A\n" for name in names))
    options = {
        "-s": server.address,
        "-p": server.port,
        "-a": server.source or server.address,
        "-m": load.transport,
        "-d": questions,
        "-l": seconds,
        "-t": TIMEOUT_SECONDS,
        "-c": load.clients,
        "-q": load.outstanding,
        "-T": -(-load.clients // CLIENTS_FOR_A_THREAD),
        "-b": SOCKET_KILOBYTES,
    }
    # A name that came twice would no longer be random.
    once = ["-n", "1"] if load.names == "random" else []
    command = [
        "dnsperf",
        "-D",
        *once,
        *(str(word) for option in options.items() for word in option),
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if "all sockets reported failure" in done.stderr:
        # It gives up on a server that does not take its connections.
        return Run(answers=0, answer_bytes=0, truncated=0, errors=0, lost=load.outstanding)
    if done.returncode:
        raise NoAnswer(f"dnsperf failed against {server}: {done.stderr.strip()[-500:]}")

    def figure(pattern: str) -> float:
        found = re.search(rf"{pattern}\s+([\d.]+)", done.stdout)
        return float(found[1]) if found else 0

    replies, elapsed = figure("Queries completed:"), figure(r"Run time \(s\):")
    right = figure("NXDOMAIN" if load.names == "random" else "NOERROR")
    mean_bytes = figure(r"Average packet size:\s+request \d+, response")
    whole_share, whole_bytes = _whole(server, load, names, mean_bytes)
    answers = right * whole_share
    return Run(
        answers=round(answers / elapsed),
        answer_bytes=round(answers * whole_bytes / elapsed),
        truncated=round((right - answers) / elapsed),
        errors=round((replies - right) / elapsed),
        lost=round(figure("Queries lost:")),
    )


def _whole(server: Server, load: Load, names: list[str], mean_bytes: float) -> tuple[float, float]:
    """The share of replies that were not truncated, and their mean size.

    dnsperf does not look at TC, but the mean size of its replies gives the truncated ones away.
    """
    if load.transport == "tcp":
        return 1, mean_bytes
    whole, empty = [], []
    for name in names[:SAMPLE]:
        question = Question.from_text(name, tcp=True)
        whole.append(ask(server, question).size)
        empty.append(len(question.to_message().to_wire()))
    if min(whole) > BUFFER:
        return 0, 0
    full, cut = statistics.mean(whole), statistics.mean(empty)
    # Within what the sample can be off by.
    if mean_bytes >= 0.99 * full - statistics.stdev(whole) / 2:
        return 1, mean_bytes
    return max(0, (mean_bytes - cut) / (full - cut)), full
