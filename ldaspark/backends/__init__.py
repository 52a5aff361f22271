"""The places where a job can run: this machine's cores, and Spark."""
