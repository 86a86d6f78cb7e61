# @package _global_
# Train for an hour on one GPU and all the cores.
# With cluster=local or auto, each GPU gets an actor.
preset: gpu
cluster: inline
minutes: 60
log_steps: 200
network: {width: 128, depth: 16, features: [groups, distance, two_distance, bridges, templates]}
boards: {max_cells: 361, growth_steps: 15000, skew: -0.5, focus_share: 0.75}
search: {simulations: 32}
selfplay: {games: 128}
replay: {reuse: 4, min_positions: 20000, max_positions: 2000000, max_age: 10000}
# Shampoo's cost on a GPU has not been measured, so this preset uses Muon.
learner: {device: gpu, batch: 512, optimiser: muon, rate: 0.005, warmup_steps: 100, halving_steps: 10000,
          average_steps: 500}
actors: {gpus: 1, moves: 2048, publish_steps: 25, timeout_seconds: 120}
saving: {minutes: 5, snapshot_minutes: 10}
strength: {opponent: "ginny-1:0", board: "triangle:13"}
