board: bent:9  # the board, such as triangle:9, hex:11, mudcrack:120:7 or a JSON file
model: ginny   # the model: ginny, a run directory or a .safetensors file
sims: 512      # the simulations after each first move; 0 uses the network alone
seconds: null  # the time for proofs; null is 30 s on boards of up to 50 cells, and otherwise none
out: null      # a file to draw the map of first moves in: FILE.svg or FILE.pdf
device: cpu    # where the network runs: cpu, or gpu, which evaluates many positions at once
seed: 0        # the seed that picks a Mudcrack board whose name has none
plugins: []    # files or modules that register networks, features or boards
json: false    # whether to print the result as JSON
