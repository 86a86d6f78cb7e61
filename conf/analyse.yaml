file: null     # a record's file, a folder of them, a hexworld or trmph link, or quoted moves
game: null     # the game's number in a file that holds several, or all; null is the first
board: null    # the board, if the record cannot name it, such as triangle:9 for HexGui's Y
swap: null     # whether the pie rule held, if the record does not show it: true or false
to_move: null  # who moves in the last position, as in a puzzle: black or white
model: ginny   # the model: ginny, a run directory or a .safetensors file
sims: 256      # the simulations for each position; 0 uses the network alone
out: null      # also write FILE.html (a report), FILE.json, or FILE.sgf (with Ginny's notes)
device: cpu    # where the network runs: cpu, or gpu, which evaluates many positions at once
seed: 0        # the seed of Ginny's choice among fair first moves
plugins: []    # files or modules that register networks, features or boards
json: false    # whether to print the result as JSON
