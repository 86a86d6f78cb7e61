"""Hydra config: a file for each command, and the groups and presets of training."""
