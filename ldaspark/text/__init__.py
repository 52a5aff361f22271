"""From text to word ids: the same code at training and at scoring."""
