from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from ninja import Field, Router, Schema, Status
from ninja.errors import HttpError
from ninja.responses import codes_4xx

from pqdns.probe.evidence import Attempt, Client, Outcome

from ..errors import Error
from ..limits import Limit
from ..maintainers.auth import MAINTAINER
from . import history, runs, tables
from .models import PooledKit, Run

router = Router()
MAX_ITEMS = 200
MAX_MILLISECONDS = 86_400_000


class Wishes(Schema):
    algorithms: list[str] = Field(default=[], max_length=MAX_ITEMS, description="Default: all.")
    client: Client = "command"
    counted: bool = Field(default=True, description="Count the verdicts in the public table.")


class Attempted(Schema):
    id: str = Field(max_length=100)
    outcome: Outcome
    started_ms: int = Field(ge=0, le=MAX_MILLISECONDS)
    milliseconds: int = Field(ge=0, le=MAX_MILLISECONDS)
    ad: bool = False
    # It ends up in terminals and in XML.
    detail: str = Field(default="", max_length=200, pattern=r"^[ -~]*$")


class Attempts(Schema):
    attempts: list[Attempted] = Field(max_length=MAX_ITEMS)


class Asked(Schema):
    id: str
    name: str
    address: str | None = Field(description="Its A record; null if the name should be missing.")
    ask_for_ad: bool


class State(Schema):
    id: str
    pace: dict[str, float | int]
    questions: list[Asked] = Field(description="All that are due, asked already or not.")
    share_done: float
    verdicts: list[dict[str, str]] = Field(
        description="For a browser: those that are known so far."
    )
    addresses: list[str] = Field(description="Where the resolver's queries came from.")
    report: dict[str, Any] | None = Field(description="Null until the run is over.")


class Pool(Schema):
    ready: int


@router.post("", response={201: State, codes_4xx: Error, 503: Error}, summary="Start a probe")
def start(request: HttpRequest, wishes: Wishes) -> Status[runs.State]:
    """The client then asks its resolver for each question's A record. A maintainer's token lifts
    the rate limit. If the pool is empty, the status is 503 and Retry-After gives the wait."""
    limit = Limit("probes", settings.PROBES_PER_HOUR, "hour")
    is_maintainer = "Authorization" in request.headers and MAINTAINER(request)
    with nullcontext() if is_maintainer else limit.counting_success(request):
        return Status(201, runs.start(wishes.client, wishes.algorithms, counted=wishes.counted))


@router.get("pool", response=Pool, summary="Count the runs that could start now")
def pool(request: HttpRequest) -> Pool:
    return Pool(ready=PooledKit.ready().count())


@router.get("verdicts", response=list[dict[str, Any]], summary="Count the verdicts so far")
def verdicts(request: HttpRequest) -> list[dict[str, Any]]:
    return tables.verdict_counts()


@router.get("history", response=list[history.History], summary="Give the watched resolvers' past")
def histories(request: HttpRequest) -> list[history.History]:
    return history.histories()


@router.get("matrix", response=dict[str, Any], summary="Give the stock resolvers' verdicts")
def matrix(request: HttpRequest) -> dict[str, Any]:
    return tables.matrix()


@router.post(
    "{run}/attempts",
    response={200: State, codes_4xx: Error},
    summary="Say what became of questions, and get the next",
)
def advance(request: HttpRequest, run: str, told: Attempts) -> runs.State:
    attempts = {each.id: Attempt(**each.model_dump(exclude={"id"})) for each in told.attempts}
    return runs.advance(run, attempts)


@router.get("{run}", response={200: dict[str, Any], codes_4xx: Error}, summary="Get a report")
def report(request: HttpRequest, run: str) -> dict[str, Any]:
    if not (found := runs.report_of(Run.named(run))):
        raise HttpError(409, "this run has not ended")
    return found
