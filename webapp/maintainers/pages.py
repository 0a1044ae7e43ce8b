from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from ninja.errors import HttpError

from ..limits import Limit

LIMIT = Limit("tries", 10, "minute")
TEMPLATE = "maintainers/login.html"


def log_in(request: HttpRequest) -> HttpResponseBase:
    try:
        if request.method == "POST":
            LIMIT.count(request)
    except HttpError as error:
        return render(request, TEMPLATE, {"error": str(error)}, status=error.status_code)
    return LoginView.as_view(template_name=TEMPLATE, next_page="drills")(request)
