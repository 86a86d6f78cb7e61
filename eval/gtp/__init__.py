"""Ginny as a GTP engine."""
