"""Says whether a test bed is right, as seen from outside."""

from .examination import Check, Diagnosis, examine

__all__ = ["Check", "Diagnosis", "examine"]
