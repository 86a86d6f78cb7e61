# This size suits days of training on a laptop, or a cluster.
width: 96
depth: 16
features: [groups, distance, two_distance, bridges, templates]
