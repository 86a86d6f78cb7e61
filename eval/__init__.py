"""Matches, Elo ladders, the GTP engine and game analysis."""
