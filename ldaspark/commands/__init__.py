"""A file for each job, which lists that job's steps in order."""
