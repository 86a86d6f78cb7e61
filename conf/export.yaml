# ginny, a run directory or a .safetensors file.
model: ginny
# The folder to write into.
out: exported
# onnx writes model.onnx; site writes the play page, for any static host.
format: onnx
# Print one JSON result.
json: false
# Accepted as by every command; an export does not depend on it.
seed: null
# Files or modules that register networks, features or boards.
plugins: []
