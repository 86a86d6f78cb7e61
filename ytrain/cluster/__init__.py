"""This package starts or joins a Ray cluster, and runs work on it."""
