# For days on a laptop, or for a cluster.
width: 96
depth: 16
features: [groups, distance, two_distance, bridges, templates]
