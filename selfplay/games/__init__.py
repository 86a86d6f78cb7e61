"""Playing games, and keeping them to learn from."""
