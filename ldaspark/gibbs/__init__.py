"""Collapsed Gibbs sampling on plain arrays, with no Spark."""
