"""The jobs, each told once, over whichever backend."""
