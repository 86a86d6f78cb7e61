run: null           # a run directory whose snapshots are rated, or a sweep's folder
runs: []            # several runs to compare; those that differ only in their seed form a group
axis: minutes       # the compute at which runs are compared: minutes, cpu, flops or positions
scale: linear       # the scale of compute in the plots: linear or log
baseline: null      # a run or an option=value of the group to compare with; null is the first group
players: []         # other players, as in [random,rollout:100,ginny:64]; see `ytrain match --help`
anchor: null        # the player rated 0; null is rollout:1000 with a run, and else the first player
board: triangle:9   # one board, or several as in [triangle:9,hex:7]; each gets its own ratings
out: null           # the folder of stored games and reports; null is RUN/ladder, or else ./ladder
sims: 16            # the simulations for each move of a run's snapshots
snapshots: 12       # the most snapshots to take from each run, spread from its first to its newest
pairs: 60           # the pairs of games for each player but the anchor; 0 only reports stored games
minutes: null       # the time after which play stops
openings: balanced  # where games start: balanced, balanced:MODEL, a FILE, random or none
swap: false         # whether to play under the pie rule
cluster: inline     # where to play: inline (this process), local (every core) or a Ray address
device: cpu         # where the networks compute: cpu, or gpu for many positions at once
seed: 0             # the seed of the openings, of fresh boards and of the players' random choices
plugins: []         # files or modules that register networks, features or boards
json: false         # whether to print the result as JSON
wandb: {mode: disabled, project: ytrain, name: null, group: null, tags: [], entity: null}

# Outside GTP engines are set up as for `ytrain match`.
defaults: [engines, _self_]
