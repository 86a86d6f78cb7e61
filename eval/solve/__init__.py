"""Proofs for people: the solve and openings commands, and puzzles."""
