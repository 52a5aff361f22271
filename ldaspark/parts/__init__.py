"""The parts of a model. Each is declared once, and the `inventory` lists them for every command."""
