# A PLAYER is random, rollout:1000, MODEL:64, skill:5 or ENGINE:1000. To limit each move
# by time in place of simulations, write rollout:0.5s, MODEL:0.5s or ENGINE:0.5s.
a: ginny:64         # the PLAYER from whose side the result is given
b: rollout:1000     # the PLAYER that is the opponent
board: triangle:9   # the board; a Mudcrack name with no seed gives each pair a fresh board
pairs: 50           # the pairs of games; a pair shares an opening, with the colours exchanged
openings: balanced  # how pairs start: balanced, balanced:MODEL, a FILE, random (one stone) or none
swap: false         # whether to use the pie rule; an opening is then one stone that White may take
sprt: false         # whether to stop early once a sequential test (SPRT) accepts elo0 or elo1
elo0: 0             # the Elo gap of the test's null hypothesis
elo1: 50            # the Elo gap of the test's alternative hypothesis
alpha: 0.05         # the test's chance of accepting elo1 when elo0 is true
beta: 0.05          # the test's chance of accepting elo0 when elo1 is true
sgf: null           # where to save the games: one FILE.sgf, or a folder with a file for each
cluster: inline     # where to play: inline (this process), local (all cores) or a Ray address
device: cpu         # where the network runs: cpu, or gpu, which evaluates many positions at once
seed: 0             # the seed of the openings, fresh boards and the players' random choices
plugins: []         # files or modules that register networks, features or boards
json: false         # whether to print the result as JSON

# The GTP engines morat, morat-hex and mohex are predefined. Give a program's path as in
# engines.morat.command=PATH. Add another as engines.NAME.command=PROGRAM, or in a --config file.
defaults: [engines, _self_]
