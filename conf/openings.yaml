board: bent:9  # triangle:9, hex:11, mudcrack:120:7 or a JSON file
model: ginny   # ginny, a run directory or a .safetensors file
sims: 512      # simulations after each first move; 0 is the network alone
seconds: null  # spent on proofs; null is 30 on boards of up to 50 cells, and none on larger ones
out: null      # also draw the map, as FILE.svg or FILE.pdf
device: cpu    # or gpu, which evaluates many positions at once
seed: 0        # picks the Mudcrack board when its name has no seed
plugins: []    # files or modules that register networks, features or boards
json: false    # print one JSON result
