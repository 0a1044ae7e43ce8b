"""Carries out what the rollover engine decides."""
