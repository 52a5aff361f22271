"""The steps that jobs are made of. Each is written once, and runs on any backend."""
