run_format: 2
preset: default
minutes: 10.0
steps: 10
cluster: inline
init: null
data: []
held_out: 0.02
teacher: null
seed: 0
plugins: []
log_steps: 5
network:
  design: ginny
  options: {}
  width: 16
  depth: 1
  features:
  - groups
boards:
  triangle: 0.4
  bent: 0.2
  mudcrack: 0.2
  hex: 0.2
  min_cells: 15
  start_cells: 37
  max_cells: 21
  growth_steps: 2200
  skew: 0.5
  focus_min: 60
  focus_max: 200
  focus_share: 0.0
  named: []
  named_share: 0.5
  plugin_shares: {}
search:
  simulations: 4
  candidates: 4
  value_scale: 0.1
  least_spread: 0.2
  cheap_simulations: 4
selfplay:
  games: 4
  scattered_share: 0.25
  fair_share: 0.85
  leaning: 0.8
  decided: 0.95
  played_out_share: 0.1
  value_horizon: 10.0
  engine: auto
  precision: auto
  threads: null
replay:
  reuse: 3.0
  min_positions: 50
  max_positions: 100000
  share: 0.25
  max_age: 2000
  evenness: 3.0
learner:
  batch: 16
  optimiser: muon
  optimiser_options: {}
  rate: 0.008
  schedule: inverse_sqrt
  warmup_steps: 30
  halving_steps: 3000
  decay_steps: 6000
  final_share: 0.05
  weight_decay: 0.03
  average_steps: 200
  losses:
    policy: 1.0
    value: 3.0
    reply: 0.2
    owner: 1.0
  device: cpu
  engine: auto
  precision: auto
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
  checkpoints: 2
  snapshot_minutes: 1.0
  snapshot_steps: null
  games: 2
  data: true
strength:
  opponent: rollout:1000
  board: triangle:11
  simulations: 0
  pairs: 0
engines:
  morat:
    command: morat-y
    families:
    - triangle
    board:
    - boardsize {columns}
    setup: []
    simulations:
    - time -m 100 -g 0 -i {simulations}
    seconds:
    - time -m {seconds} -g 0 -f 0
    swap_move: null
    first_colour: white
    cells: ytrain
    timeout: 120.0
    least_seconds: 0.0
    least_simulations: 0
  morat-hex:
    command: morat-hex
    families:
    - hex
    board:
    - boardsize {columns}
    setup: []
    simulations:
    - time -m 100 -g 0 -i {simulations}
    seconds:
    - time -m {seconds} -g 0 -f 0
    swap_move: null
    first_colour: white
    cells: ytrain
    timeout: 120.0
    least_seconds: 0.0
    least_simulations: 0
  mohex:
    command: mohex --quiet --use-logfile=false --seed={seed}
    families:
    - hex
    board:
    - boardsize {columns} {rows}
    setup:
    - param_game allow_swap {swap}
    - param_mohex num_threads 1
    - param_mohex extend_unstable_search 0
    simulations:
    - param_mohex max_games {simulations}
    - param_mohex max_time 100
    - param_mohex perform_pre_search 0
    seconds:
    - param_mohex max_time {seconds}
    swap_move: null
    first_colour: black
    cells: ytrain
    timeout: 120.0
    least_seconds: 1.0
    least_simulations: 11
wandb:
  mode: disabled
  project: ytrain
  name: null
  group: null
  tags: []
  entity: null
