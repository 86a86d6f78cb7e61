run_format: 1
preset: default
minutes: 10.0
steps: 10
cluster: inline
init: null
seed: 0
log_steps: 5
network:
  width: 16
  depth: 1
  features:
  - groups
  - distance
  - two_distance
boards:
  triangle: 0.4
  bent: 0.2
  mudcrack: 0.2
  hex: 0.2
  min_cells: 15
  start_cells: 37
  max_cells: 28
  growth_steps: 3000
  skew: 0.5
  named: []
  named_share: 0.5
search:
  simulations: 4
  candidates: 4
  value_scale: 0.1
  least_spread: 0.2
selfplay:
  games: 4
  scattered_share: 0.25
  decided: 0.95
  played_out_share: 0.1
  value_horizon: 6.0
  engine: auto
replay:
  reuse: 3.0
  min_positions: 50
  max_positions: 100000
  share: 0.25
  max_age: 2000
learner:
  batch: 16
  rate: 0.008
  warmup_steps: 30
  halving_steps: 3000
  weight_decay: 0.03
  average_steps: 200
  losses:
    policy: 1.0
    value: 1.5
    reply: 0.2
    owner: 1.0
  device: cpu
  engine: auto
  threads: null
  gpu_memory: 0.4
actors:
  count: null
  cpus: 1.0
  gpus: 0.0
  gpu_memory: null
  moves: 512
  publish_steps: 10
  timeout_seconds: 30.0
  wait_minutes: 10.0
saving:
  minutes: 1.0
  checkpoints: 3
  snapshot_minutes: 1.0
  games: 2
strength:
  opponent: rollout:1000
  board: triangle:11
  simulations: 0
  pairs: 0
wandb:
  mode: disabled
  project: ytrain
  entity: null
