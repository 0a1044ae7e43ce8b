"""Grafana dashboards. `python -m dashboards` writes them to json/."""
