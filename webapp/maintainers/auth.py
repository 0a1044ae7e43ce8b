from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from .models import Token


class MaintainerToken(HttpBearer):
    def __call__(self, request: HttpRequest) -> object:
        if maintainer := super().__call__(request):
            return maintainer
        raise HttpError(401, "this call needs a maintainer's token: Authorization: Bearer TOKEN")

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return Token.holder(token)


MAINTAINER = MaintainerToken()


def name_of(request: HttpRequest) -> str:
    """In a call that MAINTAINER guards."""
    return str(vars(request)["auth"].username)
