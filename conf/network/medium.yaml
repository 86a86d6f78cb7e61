# For runs of up to an hour on two cores.
{width: 48, depth: 8}
