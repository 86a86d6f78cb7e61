# @package _global_
# Train for twenty minutes on one H100, with the CUDA kernels. The learning rate suits a warm start
# from init=ginny.
preset: h100
cluster: inline
minutes: 20
log_steps: 500
network: {width: 64, depth: 20, features: [groups, distance, two_distance, bridges, templates]}
boards: {triangle: 0.28, bent: 0.18, mudcrack: 0.14, hex: 0.4, max_cells: 361, growth_steps: 5000,
         skew: -0.5, focus_min: 80, focus_share: 0.8}
search: {simulations: 64, cheap_simulations: 8, least_spread: 0.3}
selfplay: {engine: kernel, games: 4096, scattered_share: 0.2}
replay: {reuse: 2, min_positions: 100000, max_positions: 2000000, max_age: 100000}
# Shampoo's cost on a GPU has not been measured, so this preset uses Muon.
learner: {engine: kernel, device: gpu, batch: 1024, optimiser: muon, rate: 0.002, warmup_steps: 200,
          schedule: linear, decay_steps: 50000, final_share: 0.02, average_steps: 300, losses: {value: 1.5}}
actors: {gpus: 1, moves: 256, publish_steps: 50, timeout_seconds: 120}
saving: {minutes: 10, snapshot_minutes: 2}
strength: {pairs: 0}
