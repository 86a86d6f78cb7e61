"""Many players, rated together."""
