"""The one place that turns a failure into a status and a cause, for pages and API alike."""

from collections.abc import Iterable, Mapping
from typing import Any

import ninja.errors
import pydantic
from django.db import OperationalError

from pqdns import InputError
from pqdns.lookup import NoAnswer

EXPECTED = (
    InputError,
    NoAnswer,
    OperationalError,
    ninja.errors.HttpError,
    ninja.errors.ValidationError,
    pydantic.ValidationError,
)


class Error(pydantic.BaseModel):
    detail: str


class TryAgain(ninja.errors.HttpError):
    seconds = 2

    def __init__(self, cause: str) -> None:
        super().__init__(503, f"{cause}; try again shortly")


def explain(error: object) -> tuple[int, str]:
    match error:
        case ninja.errors.HttpError():
            return error.status_code, str(error)
        case ninja.errors.ValidationError():
            return 400, _field_by_field(error.errors)
        case pydantic.ValidationError():
            return 400, _field_by_field(error.errors())
        case NoAnswer():
            return 504, str(error)
        case OperationalError():
            return 503, "the test bed's database does not answer; try again shortly"
        case _:
            return 400, str(error)


def _field_by_field(errors: Iterable[Mapping[str, Any]]) -> str:
    return "; ".join(f"{error['loc'][-1]}: {error['msg']}" for error in errors)
