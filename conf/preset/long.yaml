# @package _global_
# Train for four hours, on every family of boards and on up to 361 cells.
preset: long
minutes: 240
log_steps: 100
network: {width: 64, depth: 14, features: [groups, distance, two_distance, bridges, templates]}
boards: {bent: 0.15, mudcrack: 0.15, hex: 0.3, max_cells: 361, growth_steps: 80000, skew: -0.5}
search: {simulations: 32}
selfplay: {games: 16}
replay: {max_positions: 400000}
learner: {halving_steps: 5000, average_steps: 1000, losses: {value: 1.0}}
saving: {minutes: 5, snapshot_minutes: 10}
strength: {opponent: "rollout:3000", board: "triangle:13"}
