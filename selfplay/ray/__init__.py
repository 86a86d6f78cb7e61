"""This package spreads self-play over the actors of a Ray cluster."""
