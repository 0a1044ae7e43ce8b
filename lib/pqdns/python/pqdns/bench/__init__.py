"""Benchmarks: pqdns and its peers, side by side in one run."""
