"""The sampler's compiled loops."""
