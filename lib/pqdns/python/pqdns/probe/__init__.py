"""Tells whether a resolver copes with each algorithm, and why not.

A client asks what `plan` tells it to. `report` then joins what the client saw with what the edge
saw, as a pure function of the two.
"""
