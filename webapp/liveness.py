"""How a service that listens nowhere shows a health check that it works."""

from pathlib import Path

from .settings import setting


def show_life() -> None:
    if folder := setting("RUN"):
        Path(folder, "alive").touch()
