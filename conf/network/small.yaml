# Quick enough for tests and first trials.
{width: 32, depth: 4}
