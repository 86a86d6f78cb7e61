model: ginny    # the model that plays: ginny, a run directory or a .safetensors file
games: 1000     # the total number of games; a repeated command plays only those that are missing
out: data       # the folder of the data set
cluster: local  # where to play: local (embedded Ray), inline (reproducible) or a Ray address
seed: 0         # the seed of the games' random choices
plugins: []     # files or modules that register networks, features, searches or boards
json: false     # whether to print the result as JSON

# The options preset, boards, search, selfplay and actors work as in `ytrain train`. Boards are
# drawn as at the end of the curriculum, so they reach boards.max_cells from the start.
defaults: [train, _self_]
