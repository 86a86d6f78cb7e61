"""Training by self-play: game generation, replay, the run directory, Ray and tracking."""
