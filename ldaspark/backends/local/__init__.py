"""The backend on this machine's cores, with no JVM."""
