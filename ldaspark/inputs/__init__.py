"""Files and tables to rows: formats, columns and flaws. Nothing here needs Spark."""
