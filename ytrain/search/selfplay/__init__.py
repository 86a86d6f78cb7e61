"""This package holds the searches that choose moves and make training targets in self-play."""
