# Add --multirun to sweep: `ytrain train --multirun seed=1,2` trains in RUN/seed=1 and RUN/seed=2.
# Hydra's --cfg job, --info, +experiment=NAME, hydra/launcher= and hydra/sweeper= work too.
defaults:
  - _self_
  - engines          # GTP engines for strength.opponent, as for `ytrain match`
  - preset: default  # smoke, default, long, gpu, h100, cluster or transfer; a preset changes values below
  - network: null    # small, medium or large
  - boards: null     # all, triangles, hex or no_mudcrack

run: runs/${preset}  # the run directory; one that exists is resumed, with its saved options
minutes: 10          # the run's total training time
steps: null          # stop at this step, if it comes sooner
cluster: local       # local (an embedded Ray), inline (one process, reproducible) or a Ray address
init: null           # a MODEL to start from; every weight that fits is copied, and its schedules carry on
data: []             # learn from these data sets, runs or records, and play no games...
held_out: 0.02       # ...keeping this share of their games apart, to measure it by
teacher: null        # a MODEL whose own policy and value become the targets
seed: 0
json: false          # print one JSON result
plugins: []          # files or modules that register networks, features, losses, searches or boards
log_steps: 25        # steps for each row of metrics.jsonl

network:
  design: ginny  # or one that a plug-in registers...
  options: {}    # ...and its fields, as in network.options.heads=4
  width: 48      # Ginny's, a multiple of 16
  depth: 10
  outputs: {}    # further outputs of Ginny, as in network.outputs.length=position or =cell
  features: [groups, distance, two_distance]  # add bridges and templates for large boards

boards:
  triangle: 0.4  # each family's share of the games; a plug-in's is boards.NAME
  bent: 0.2
  mudcrack: 0.2
  hex: 0.2
  min_cells: 15
  start_cells: 37      # the largest board grows from this...
  max_cells: 130       # ...to this...
  growth_steps: 2200   # ...over this many steps
  skew: 0.5            # 0 draws sizes evenly on a log scale; below 0 favours small boards
  focus_min: 60        # boards from this many cells...
  focus_max: 200       # ...to this many...
  focus_share: 0       # ...get this share of the games to themselves
  named: []            # BOARDs to play besides, such as your own files...
  named_share: 0.5     # ...and their share of the games, if there are any

search:
  method: gumbel     # or puct (AlphaZero's search), policy (no search), or a plug-in's...
  options: {}        # ...and its own options, as in search.options.exploration=2 for puct
  simulations: 24    # for each move, with gumbel or puct
  cheap_simulations: 4
  candidates: 8      # moves considered at the root; this and the next two are for gumbel alone
  value_scale: 0.1   # how far a move's value shifts the policy target
  least_spread: 0.2  # values closer together than this shift it less

selfplay:
  games: 32              # played at once by each actor; with threads, twice this by each thread
  scattered_share: 0.25  # games that start from several random stones, instead of one
  fair_share: 0.85       # games whose opening is the most even of ten
  leaning: 0.8           # moves get search.cheap_simulations once both players' values pass this
  precision: auto        # float32, bfloat16, or auto: int8, int16 or float16 in a kernel, else bfloat16 on a GPU
  threads: null          # host threads that share an actor's device; null is the cores, on a GPU
  decided: 0.95          # a game is cut short once both players' values pass this...
  played_out_share: 0.1  # ...except for this share of games
  value_horizon: 10      # moves over which later search values blend into the value target
  engine: auto           # kernel (CPU or CUDA), flax (JAX), or auto: the kernel if it can

replay:
  reuse: 3.0             # times that a position is trained on, on average
  min_positions: 2000    # before learning starts
  max_positions: 100000
  share: 0.25            # of all positions so far, that the window holds
  evenness: 3            # how strongly draws favour the positions least trained on; 0 is not at all
  max_age: 2000          # drop a game whose weights are more steps old than this

learner:
  batch: 128           # positions
  optimiser: muon      # any of Optax's, such as adamw...
  optimiser_options: {}  # ...and its arguments, as in learner.optimiser_options.b1=0.8
  rate: 0.008
  schedule: inverse_sqrt  # or constant, linear or cosine
  warmup_steps: 30
  halving_steps: 3000  # with inverse_sqrt, the rate has halved by this step
  decay_steps: 6000    # with linear or cosine, it falls over this many of the run's steps...
  final_share: 0.05    # ...to this share of itself
  weight_decay: 0.03
  average_steps: 200   # the model is an average of the weights over about this many steps
  losses: {policy: 1.0, value: 3.0, reply: 0.2, owner: 1.0}  # q=1.5 adds the output q
  device: cpu          # or gpu
  engine: auto         # kernel (CPU or CUDA), flax (JAX, sharded over local devices), or auto: the kernel if it can
  precision: auto      # float32, bfloat16, or auto: int16 or float16 in a kernel, else bfloat16 on a GPU. Weights stay in float32
  threads: null        # for the CPU's kernel; null takes a share of the cores
  gpu_memory: 0.4      # its share of each GPU's memory

actors:
  count: null          # null follows the cluster's resources
  cpus: 1              # that each reserves
  gpus: 0              # its fraction of a GPU, such as 0.25
  gpu_memory: null     # its share of that GPU's memory; null divides what the learner leaves
  moves: 512           # in one task
  publish_steps: 10    # steps between sending them new weights
  timeout_seconds: 30  # an actor is hung after this long, or ten times its last task if longer
  wait_minutes: 10     # the run ends if the cluster has no room for any actor for this long

saving:
  minutes: 1             # between checkpoints
  checkpoints: 3         # kept
  snapshot_minutes: 1    # between the models kept for ladders, and readings of strength
  snapshot_steps: null   # or steps between them
  data: false            # keep every game with its targets, in RUN/data
  games: 20              # the newest self-play games, saved as SGF with each of those

strength:
  opponent: rollout:1000  # any PLAYER
  board: triangle:11
  simulations: 0  # the raw policy, which takes longest to outgrow the opponent
  pairs: 10       # 0 turns the readings off

wandb:
  mode: offline  # online or disabled
  project: ytrain
  name: null     # null is the run's folder
  group: null    # null is a sweep's folder, or none
  tags: []
  entity: null
