"""This package holds matches, Elo ladders, the GTP engine, game analysis and the solve commands."""
