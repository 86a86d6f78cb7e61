# @package _global_
# Train for a day on a Ray cluster that this machine belongs to. docs/clusters.md says how to
# size it.
preset: cluster
cluster: auto
minutes: 1440
log_steps: 100
network: {width: 96, depth: 16, features: [groups, distance, two_distance, bridges, templates]}
boards: {max_cells: 400, growth_steps: 30000}
search: {simulations: 64, candidates: 16}
# An actor plays few games at once, so that each ends while the weights it began with are recent.
selfplay: {games: 4}
replay: {min_positions: 20000, max_positions: 2000000}
learner: {batch: 512, rate: 0.005, warmup_steps: 200, halving_steps: 20000}
actors: {moves: 32, timeout_seconds: 120}
saving: {minutes: 10, snapshot_minutes: 30}
strength: {opponent: "rollout:10000", board: "triangle:13"}
