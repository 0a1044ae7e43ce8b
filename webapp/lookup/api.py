from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status
from ninja.errors import HttpError
from ninja.responses import codes_4xx

from ..errors import Error
from ..maintainers.auth import MAINTAINER
from . import asking
from .models import ListedResolver

router = Router()


class Resolver(Schema):
    name: str
    server: str


class Listing(Resolver):
    watch: bool = Field(default=False, description="Probe it on a schedule, and publish that.")


@router.get(
    "lookup",
    response={200: asking.Result, 400: Error, 429: Error, 504: Error},
    summary="Ask a question, and explain the answer",
)
def lookup(request: HttpRequest, options: Query[asking.Options]) -> asking.Result:
    """`size` is the whole answer in bytes; `truncated` says whether UDP was cut first."""
    asking.LIMIT.count(request)
    return asking.answer(options)


@router.get(
    "resolvers", response=list[Resolver], summary="List the resolvers that a lookup may ask"
)
def resolvers(request: HttpRequest) -> list[Resolver]:
    return [Resolver(name=name, server=server) for name, server in asking.resolvers().items()]


@router.post(
    "resolvers",
    response={201: Resolver, codes_4xx: Error},
    auth=MAINTAINER,
    summary="List a resolver",
)
def add_resolver(request: HttpRequest, resolver: Listing) -> Status[ListedResolver]:
    """`server` is ADDRESS or ADDRESS#PORT."""
    return Status(201, ListedResolver.put(resolver.name, resolver.server, watch=resolver.watch))


@router.delete(
    "resolvers/{name}",
    response={204: None, codes_4xx: Error},
    auth=MAINTAINER,
    summary="Take a resolver off the list",
)
def remove_resolver(request: HttpRequest, name: str) -> Status[None]:
    if not ListedResolver.remove(name):
        raise HttpError(404, f"no listed resolver is named {name!r}")
    return Status(204, None)
