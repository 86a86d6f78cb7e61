file: null     # a record's file, a folder of them, a hexworld or trmph link, or moves (quote those for the shell)
game: null     # of a file that holds several: a number, or all; null is the first
board: null    # for a record that cannot name its own, as in triangle:9 for a HexGui game of Y
swap: null     # true or false says whether the pie rule held, where the record does not
to_move: null  # black or white: who moves in the last position, as for a puzzle
model: ginny   # ginny, a run directory or a .safetensors file
sims: 256      # simulations for each position; 0 is the network alone
out: null      # also write FILE.html (a report), FILE.json, or FILE.sgf (the games with Ginny's notes)
device: cpu    # or gpu, which evaluates many positions at once
seed: 0        # fixes Ginny's choice among fair openings
plugins: []    # files or modules that register networks, features or boards
json: false    # print one JSON result
