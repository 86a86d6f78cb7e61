"""PUCT search, for play."""
