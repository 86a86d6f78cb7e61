"""This package trains by self-play: it plays games, learns from them and records each run."""
