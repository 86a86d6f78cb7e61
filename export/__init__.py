"""ONNX export, the static site and board pictures."""
