"""What a step may ask of a backend, and how a run is laid out on the cores that it has."""
