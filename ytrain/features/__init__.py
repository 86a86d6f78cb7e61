"""This package computes the network's input features from positions."""
