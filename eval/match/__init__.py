"""Two players, in pairs of games."""
