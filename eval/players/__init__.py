"""This package holds the baseline players, outside GTP engines and the PLAYER notation."""
