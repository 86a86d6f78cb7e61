# Most runs need only these options. Every option follows, with its default.
#
#   preset=smoke          Start from a named set of options; smoke takes about a minute.
#   run=runs/mine         Train in this folder, or resume the run that is there.
#   minutes=30            Train for this long in all.
#   init=ginny            Start from a trained model (a warm start).
#   seed=1                Repeat the run with other random numbers.
#   boards=hex            Train on one family of boards.
#   network=medium        Train a larger or a smaller network.
#   search.simulations=48 Search more for each move of self-play.
#   search.method=puct    Use another search in self-play.
#   learner.rate=0.004    Change the learning rate.
#   plugins=[mine.py]     Load your own network, loss, search, features or boards.
#   --multirun seed=1,2   Train once for each value, in RUN/seed=1 and RUN/seed=2.
#
# Hydra's --cfg job, --info, +experiment=NAME, hydra/launcher= and hydra/sweeper= work too.
defaults:
  - _self_
  - engines          # the GTP engines that strength.opponent may name, as for `ytrain match`
  - preset: default  # smoke, default, long, ginny, gpu, h100, cluster or transfer; each changes values below
  - network: null    # the network's size: small, medium or large
  - boards: null     # the families to train on: all, triangles, hex or no_mudcrack

run: runs/${preset}  # the run directory; one that exists is resumed, with its saved options
minutes: 10          # the run's total training time, however often it is resumed
steps: null          # the gradient step at which to stop, if that comes before the time is up
cluster: local       # where self-play runs: local (an embedded Ray), inline (one process) or a Ray address
init: null           # a MODEL to warm-start from; every weight that fits is copied, and its schedules carry on
data: []             # data sets, runs or records to learn from, in place of self-play
data_board: null     # the BOARD of any records in `data` that cannot name their own, such as lists of moves
held_out: 0.02       # the share of the games in `data` that is kept apart, as a validation set
teacher: null        # a MODEL whose policy and value become the targets (distillation)
seed: 0              # the seed of all random numbers; with cluster=inline and steps=, a run can be repeated
json: false          # whether to print the result as JSON
plugins: []          # files or modules that register networks, features, losses, searches or boards
log_steps: 25        # the steps between rows of metrics.jsonl

network:
  design: ginny  # the network's design: ginny, or one that a plug-in registers
  options: {}    # the fields of a plug-in's design, as in network.options.heads=4
  width: 48      # Ginny's channels for each cell, which must be a multiple of 16
  depth: 10      # Ginny's number of residual blocks
  outputs: {}    # further outputs of Ginny, as in network.outputs.length=position or =cell
  features: [groups, distance, two_distance]  # the input features; add bridges and templates for large boards

boards:
  triangle: 0.4        # the share of the games on triangular boards; a plug-in's family is boards.NAME
  bent: 0.2            # the share on bent boards
  mudcrack: 0.2        # the share on irregular Mudcrack boards
  hex: 0.2             # the share on Hex boards
  min_cells: 15        # the size of the smallest board
  start_cells: 37      # the size of the largest board when the curriculum begins
  max_cells: 130       # the size of the largest board when the curriculum ends
  growth_steps: 2200   # the length of the curriculum, in steps
  skew: 0.5            # how sizes are drawn: 0 is evenly on a log scale, and less favours small boards
  focus_share: 0       # the share of the games that is kept for boards of focus_min to focus_max cells
  focus_min: 60        # the smallest board that focus_share applies to
  focus_max: 200       # the largest board that focus_share applies to
  named: []            # further BOARDs to play on, such as your own files
  named_share: 0.5     # the share of the games on the named boards, if there are any

search:
  method: gumbel        # self-play's search: gumbel, puct (AlphaZero's), policy (none), or a plug-in's
  options: {}           # the method's own options, as in search.options.exploration=2 for puct
  simulations: 24       # the simulations for each move, with gumbel or puct
  cheap_simulations: 4  # the simulations for each move once a game has passed selfplay.leaning
  candidates: 8         # the moves that gumbel considers at the root
  value_scale: 0.1      # how far a move's value shifts gumbel's policy target (c_scale)
  least_spread: 0.2     # the least range that gumbel scales values by, so that close values shift little

selfplay:
  games: 32              # the games that an actor plays at once; with threads, each plays twice this
  scattered_share: 0.25  # the share of the games that start from several random stones, and not one
  fair_share: 0.85       # the share of the games whose opening is the most even of ten random ones
  leaning: 0.8           # the value that both players must agree on before moves become cheap
  decided: 0.95          # the value that both players must agree on to end a game (the resign threshold)
  played_out_share: 0.1  # the share of the games that are played to the end in any case
  value_horizon: 10      # the moves over which later values blend into the value target (lambda is h/(h+1))
  engine: auto           # what computes the network: kernel (CPU or CUDA), flax (JAX), or auto for the faster
  precision: auto        # float32, bfloat16, or auto: int8, int16 or float16 in a kernel, else bfloat16 on a GPU
  threads: null          # the host threads that share an actor's device; on a GPU, null follows the cores

replay:
  reuse: 3.0             # the times that a position is trained on, on average (the replay ratio)
  min_positions: 2000    # the positions that the replay buffer must hold before learning starts
  max_positions: 100000  # the most positions that the replay buffer holds
  share: 0.25            # the share of all positions so far that the buffer holds, up to that limit
  evenness: 3            # how strongly sampling favours the positions least trained on; 0 is uniform
  max_age: 2000          # the age in steps at which a game's weights are too stale, and it is dropped

learner:
  batch: 128              # the positions in a batch
  optimiser: shampoo      # shampoo, or any of Optax's optimisers, such as muon or adamw
  optimiser_options: {}   # the optimiser's arguments, as in learner.optimiser_options.b1=0.8
  rate: 0.008             # the peak learning rate
  schedule: inverse_sqrt  # the learning rate's schedule: inverse_sqrt, constant, linear or cosine
  warmup_steps: 30        # the steps over which the learning rate rises from zero
  halving_steps: 3000     # with inverse_sqrt, the step by which the learning rate has halved
  decay_steps: 6000       # with linear or cosine, the steps of this run over which it falls
  final_share: 0.05       # with linear or cosine, the share of the peak that it falls to
  weight_decay: 0.03      # the weight decay, for an optimiser that has one
  average_steps: 200      # the memory of the moving average of the weights (EMA), which is the saved model
  losses: {policy: 1.0, value: 3.0, reply: 0.2, owner: 1.0}  # each loss's weight; q=1.5 adds the output q
  device: cpu             # where the learner computes: cpu or gpu
  engine: auto            # what computes the gradient: kernel (CPU or CUDA), flax (JAX), or auto for the faster
  precision: auto         # float32, bfloat16, or auto: int16 or float16 in a kernel, else bfloat16 on a GPU
  threads: null           # the threads of the CPU kernel; null takes a share of the cores
  gpu_memory: 0.4         # the learner's share of each GPU's memory

actors:
  count: null          # the number of self-play actors; null follows the cluster's resources
  cpus: 1              # the CPUs that each actor reserves
  gpus: 0              # the fraction of a GPU that each actor reserves, such as 0.25
  gpu_memory: null     # an actor's share of its GPU's memory; null divides what the learner leaves
  moves: 512           # the moves that an actor plays in one task
  publish_steps: 10    # the steps between sending new weights to the actors
  timeout_seconds: 30  # an actor counts as hung after this long, or after ten times its last task if longer
  wait_minutes: 10     # the run ends if the cluster has no room for any actor for this long

saving:
  minutes: 1            # the time between checkpoints
  checkpoints: 3        # the number of checkpoints to keep
  snapshot_minutes: 1   # the time between snapshots, which are the models kept for ladders
  snapshot_steps: null  # the steps between snapshots, in place of snapshot_minutes
  data: false           # whether to keep every game with its targets, in RUN/data
  games: 20             # the number of recent self-play games to save as SGF with each snapshot

strength:
  opponent: rollout:1000  # the PLAYER that each snapshot plays a short match against
  board: triangle:11      # the board of that match
  simulations: 0          # the snapshot's search; 0 is the raw policy, which is the last to outgrow the opponent
  pairs: 10               # the pairs of games in that match; 0 turns the matches off

wandb:
  mode: offline    # offline, online or disabled
  project: ytrain  # the project's name in wandb
  name: null       # the run's name in wandb; null is the name of its folder
  group: null      # the run's group in wandb; null is a sweep's folder, or no group
  tags: []         # the run's tags in wandb
  entity: null     # the wandb user or team; null is wandb's default
