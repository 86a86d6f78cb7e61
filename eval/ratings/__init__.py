"""From results to Elo."""
