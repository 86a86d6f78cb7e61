# @package _global_
# Four hours, on every family and on boards of up to 400 cells.
preset: long
minutes: 240
log_steps: 100
network: {width: 48, depth: 14, features: [groups, distance, two_distance, bridges, templates]}
boards: {max_cells: 400, growth_steps: 25000, skew: 0}
selfplay: {games: 16}
replay: {reuse: 4, max_positions: 300000}
learner: {halving_steps: 5000, average_steps: 600}
saving: {minutes: 5, snapshot_minutes: 10}
strength: {opponent: "rollout:3000", board: "triangle:13"}
