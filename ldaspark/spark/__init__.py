"""The jobs, and all else that needs Spark."""
