# For some hours on two cores. This is the size of ginny-1.
width: 64
depth: 14
features: [groups, distance, two_distance, bridges, templates]
