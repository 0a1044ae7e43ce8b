"""Tells the maintainers of faults that last."""
