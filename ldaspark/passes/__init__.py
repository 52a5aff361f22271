"""Passes over a `Dataset`, of which the steps and the parts of a model are built."""
