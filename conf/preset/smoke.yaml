# @package _global_
# Train for about a minute, start-up included, to check that everything works.
preset: smoke
minutes: 0.7
log_steps: 10
network: {width: 32, depth: 4}
boards: {start_cells: 28, max_cells: 50, growth_steps: 1000}
search: {simulations: 16}
replay: {min_positions: 500, max_positions: 20000}
learner: {batch: 64}
actors: {moves: 256}
saving: {minutes: 0.1, snapshot_minutes: 0.2}
strength: {opponent: "rollout:200", board: "triangle:7"}
