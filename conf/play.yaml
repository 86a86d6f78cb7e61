model: ginny     # the model to play against: ginny, a run directory or a .safetensors file
host: 127.0.0.1  # the address to listen on: 127.0.0.1 is this computer only; 0.0.0.0 lets others in
port: 8000       # the port to listen on; 0 takes any free port
open: true       # whether to open the page in a browser
url: null        # the public address behind a reverse proxy, as in https://example.org/y/
database: null   # the SQLite file of online games; null is ~/.local/state/ytrain/games-PORT.sqlite
seed: null       # the seed of the random colours and boards of online games
plugins: []      # files or modules that register networks, features or boards
json: false      # whether to print the addresses as JSON
