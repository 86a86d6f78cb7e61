# The model to export: ginny, a run directory or a .safetensors file.
model: ginny
# The folder to write into.
out: exported
# What to export: onnx writes model.onnx, and site writes the play page, for any static host.
format: onnx
# Print one JSON result.
json: false
# Every command accepts a seed, but an export does not depend on it.
seed: null
# Files or modules that register networks, features or boards.
plugins: []
