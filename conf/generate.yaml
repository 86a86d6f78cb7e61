model: ginny    # ginny, a run directory or a .safetensors file
games: 1000     # in all: the same command goes on from the games that are stored
out: data       # the folder of the data set
cluster: local  # local (an embedded Ray), inline (one process, reproducible) or a Ray address
seed: 0
plugins: []     # files or modules that register networks, features, searches or boards
json: false     # print one JSON result

# preset=, boards, search, selfplay and actors are as for `ytrain train`, with the boards fully grown.
defaults: [train, _self_]
