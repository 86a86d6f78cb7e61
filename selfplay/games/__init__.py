"""This package plays self-play games, and keeps them in a replay buffer to learn from."""
