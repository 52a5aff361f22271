"""The backend on Spark."""
