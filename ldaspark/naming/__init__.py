"""Names from a language model: the client, and the questions that it is asked."""
