"""Outputs on any file system: places, locks, publishing, checkpoints and roots of runs."""
