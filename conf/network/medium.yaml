# This size suits a few hours of training on two cores. It is the size of ginny-1.
width: 64
depth: 14
features: [groups, distance, two_distance, bridges, templates]
