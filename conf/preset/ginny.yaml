# @package _global_
# This trains a network of the shipped Ginny's size from nothing, in about 17 hours on two cores.
# docs/results.md says how the shipped weights differ from it.
preset: ginny
minutes: 1000
log_steps: 100
network: {width: 64, depth: 20, features: [groups, distance, two_distance, bridges, templates]}
boards: {triangle: 0.26, bent: 0.17, mudcrack: 0.17, hex: 0.4, max_cells: 361, growth_steps: 80000,
         skew: -0.5, focus_share: 0.5, focus_max: 165}
search: {simulations: 32}
selfplay: {games: 16, scattered_share: 0.2}
replay: {reuse: 2, max_positions: 400000}
learner: {halving_steps: 2000, average_steps: 1000, losses: {value: 1.0}}
saving: {minutes: 5, snapshot_minutes: 30}
strength: {opponent: "ginny-1:0", board: "triangle:13"}
