"""From rows to shards: statuses, the vocabulary, word ids, the hold-out. Nothing here needs numba."""
