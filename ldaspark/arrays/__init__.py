"""What the tokeniser and the sampler share: documents as arrays, and how loops over them are compiled."""
