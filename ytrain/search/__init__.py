"""Tree search: Gumbel for self-play, PUCT with proofs for play."""
