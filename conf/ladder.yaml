run: null           # a run directory, whose models over time are rated; or a sweep's folder
runs: []            # several runs, to compare; those that differ only in seed form a group
axis: minutes       # the compute at which they are compared: minutes, cpu, flops or positions
baseline: null      # a run or an option=value of the group to compare with; null is the first
players: []         # other players, as in [random,rollout:100,ginny:64]; see `ytrain match --help`
anchor: null        # the player pinned at 0; null is rollout:1000 with a run, else the first player
board: triangle:9   # or several, as in [triangle:9,hex:7]; each gets its own ratings
out: null           # the folder of stored games and reports; null is RUN/ladder, or else ./ladder
sims: 16            # simulations for the run's models
snapshots: 12       # the most models to take from each run, spread from its first to its newest
pairs: 60           # pairs of games for each player but the anchor; 0 only reports what is stored
minutes: null       # stop playing after this long
openings: balanced  # balanced, balanced:MODEL, a FILE, random (any first move) or none
swap: false         # play under the pie rule
cluster: inline     # inline (this process), local (every core, through Ray) or a Ray address
device: cpu         # or gpu, which evaluates many positions at once
seed: 0             # fixes the openings, fresh boards and the players' random choices
plugins: []         # files or modules that register networks, features or boards
json: false
wandb: {mode: disabled, project: ytrain, name: null, group: null, tags: [], entity: null}

# Outside GTP engines are set up as for `ytrain match`.
defaults: [engines, _self_]
