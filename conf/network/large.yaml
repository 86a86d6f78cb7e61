# For a day on a laptop, or for a cluster.
{width: 96, depth: 16}
