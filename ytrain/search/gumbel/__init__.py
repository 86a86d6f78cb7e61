"""Gumbel search, for self-play."""
