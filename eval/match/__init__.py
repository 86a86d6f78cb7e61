"""This package plays matches between two players, in pairs of games."""
