model: ginny  # the MODEL: ginny, a run directory, RUN@best, RUN@STEP or a .safetensors file
plugins: []   # files or modules that register the model's design or features
json: false   # whether to print the result as JSON
