model: ginny     # ginny, a run directory or a .safetensors file
host: 127.0.0.1  # only this computer; 0.0.0.0 lets other computers in
port: 8000       # 0 takes any free port
open: true       # open the page in a browser
url: null        # the public address behind a reverse proxy, as in https://example.org/y/
database: null   # the SQLite file of online games; null is ~/.local/state/ytrain/games-PORT.sqlite
seed: null       # fixes the colours drawn and the boards made for online games
plugins: []      # files or modules that register networks, features or boards
json: false      # print the addresses as JSON
