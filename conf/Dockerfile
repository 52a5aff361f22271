# An image for Kubernetes, which has not been built or run. From the project's folder:
#   scripts/pack_env.sh && docker build -f conf/Dockerfile -t YOUR_IMAGE .
# The archive brings its own Python, so any of Spark's images for Spark 3.5 or later will do as a base.
ARG BASE=apache/spark:4.1.1-python3
FROM ${BASE}
ADD dist/environment.tar.gz /opt/ldaspark/environment/
COPY jobs /opt/ldaspark/jobs
ENV PYSPARK_PYTHON=/opt/ldaspark/environment/bin/python
