"""Each output table: its schema, and the function from batches to its rows."""
