"""This package uses the solver for `ytrain solve`, `ytrain openings` and the page's puzzles."""
