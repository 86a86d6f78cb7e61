"""Ginny: the Flax network, and the ways to run it."""
