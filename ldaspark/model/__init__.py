"""A trained model as plain arrays, and its stored form. Nothing here needs Spark or a JVM."""
