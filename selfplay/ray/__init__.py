"""Self-play on a Ray cluster."""
