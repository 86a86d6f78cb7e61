cluster: auto  # the Ray cluster: auto (the one that this machine belongs to), local or an address
plugins: []    # files or modules that every node must be able to load
json: false    # whether to print the result as JSON
