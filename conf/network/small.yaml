# Quick enough for tests and first trials.
{width: 16, depth: 4}
