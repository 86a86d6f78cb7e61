"""This package holds the searches: `selfplay` for training, `puct` for play, and the `solver`."""
