# This size is quick enough for tests and first trials.
{width: 32, depth: 4}
