"""Parsers for text files, with no Spark: lines in, records out."""
