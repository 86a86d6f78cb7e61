# For some hours on two cores.
width: 48
depth: 14
features: [groups, distance, two_distance, bridges, templates]
