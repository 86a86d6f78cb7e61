"""This package implements ladders, which rate many players together."""
