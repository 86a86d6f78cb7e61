# @package _global_
# Does a model need Mudcrack boards to play them? Train one with them and one without:
#   ytrain train --multirun preset=transfer boards=all,no_mudcrack
preset: transfer
minutes: 2
network: {width: 32, depth: 8, features: [groups, distance, two_distance, bridges, templates]}
boards: {max_cells: 100, growth_steps: 1200}
search: {simulations: 16}
strength: {board: "mudcrack:60"}
