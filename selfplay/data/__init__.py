"""Data sets of games: making, reading and learning from them."""
