# A PLAYER is random, rollout:1000, MODEL:64, skill:5 or ENGINE:1000. For a time for each move
# in place of simulations, write rollout:0.5s, MODEL:0.5s or ENGINE:0.5s.
a: ginny:64         # the result is given from this player's side
b: rollout:1000
board: triangle:9
pairs: 50           # each is two games from one opening, with the colours exchanged
openings: balanced  # balanced, balanced:MODEL, a FILE, random (any first move) or none
swap: false         # play under the pie rule; an opening is then one stone, which White may take
sprt: false         # stop before `pairs` once a sequential test accepts a gap of elo0 or of elo1
elo0: 0
elo1: 50
alpha: 0.05         # the test's chance of accepting elo1 when elo0 is true
beta: 0.05          # and of accepting elo0 when elo1 is true
sgf: null           # save the games: in one FILE.sgf, or in a folder with a file for each
cluster: inline     # inline (this process), local (every core, through Ray) or a Ray address
device: cpu         # or gpu, which evaluates many positions at once
seed: 0             # fixes the openings, fresh boards and the players' random choices
plugins: []         # files or modules that register networks, features or boards
json: false

# The GTP engines morat, morat-hex and mohex are known: engines.morat.command=PATH finds one.
# Add another as engines.NAME.command=PROGRAM, or in a --config file.
defaults: [engines, _self_]
