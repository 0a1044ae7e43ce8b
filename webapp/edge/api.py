from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Router, Schema, Status
from ninja.errors import HttpError
from ninja.responses import codes_4xx

from ..errors import Error
from ..maintainers.auth import MAINTAINER
from .models import ListedAddress

router = Router(auth=MAINTAINER)


class Address(Schema):
    network: str = Field(description="An address, or a network of at most a /24 or /48.")
    note: str = ""


@router.get(
    "addresses",
    response={200: list[Address], 401: Error},
    summary="List the addresses that need no cookie",
)
def addresses(request: HttpRequest) -> QuerySet[ListedAddress]:
    return ListedAddress.objects.all()


@router.post("addresses", response={201: Address, codes_4xx: Error}, summary="List an address")
def add_address(request: HttpRequest, address: Address) -> Status[ListedAddress]:
    """It then has no byte budget, and gets answers of up to 4096 bytes from the `frag` zones."""
    return Status(201, ListedAddress.put(address.network, address.note))


@router.delete(
    "addresses/{path:network}",
    response={204: None, codes_4xx: Error},
    summary="Take an address off the list",
)
def remove_address(request: HttpRequest, network: str) -> Status[None]:
    if not ListedAddress.remove(network):
        raise HttpError(404, f"{network!r} is not listed")
    return Status(204, None)
