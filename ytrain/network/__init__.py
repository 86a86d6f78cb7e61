"""This package defines Ginny, the graph neural network, and the ways to run and train networks."""
