"""This package holds the training loop, and the code that launches it and reports on it."""
