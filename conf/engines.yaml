# These are the outside GTP engines for `match` and `ladder`. docs/gtp.md describes each field.
engines:
  morat:
    command: morat-y
    families: [triangle]
    first_colour: white
    board: ["boardsize {columns}"]
    simulations: ["time -m 100 -g 0 -i {simulations}"]
    seconds: ["time -m {seconds} -g 0 -f 0"]
    timeout: 120
  morat-hex:
    command: morat-hex
    families: [hex]
    first_colour: white
    board: ["boardsize {columns}"]
    simulations: ["time -m 100 -g 0 -i {simulations}"]
    seconds: ["time -m {seconds} -g 0 -f 0"]
    timeout: 120
  mohex:
    command: mohex --quiet --use-logfile=false --seed={seed}
    families: [hex]
    setup:
      - param_game allow_swap {swap}
      - param_mohex num_threads 1
      - param_mohex extend_unstable_search 0  # Otherwise MoHex runs over its time.
    simulations:
      - param_mohex max_games {simulations}
      - param_mohex max_time 100
      - param_mohex perform_pre_search 0  # A pre-search takes up to a fifth of max_time.
    seconds: ["param_mohex max_time {seconds}"]
    least_seconds: 1
    least_simulations: 11
    timeout: 120
