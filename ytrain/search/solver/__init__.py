"""Exact search. docs/solving.md proves the rules that it relies on."""
