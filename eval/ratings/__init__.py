"""This package turns the results of games into Elo ratings and confidence intervals."""
