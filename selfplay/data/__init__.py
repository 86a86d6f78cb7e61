"""This package writes and reads data sets of games, and feeds them to the trainer."""
