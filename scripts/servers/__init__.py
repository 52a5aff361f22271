"""Real servers on loopback, from packages alone: HDFS, YARN, S3, Azure, Kafka and Spark Connect.

Hadoop binds some ports on every address, so start them through `scripts/isolated.sh`.
"""
