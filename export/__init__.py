"""This package exports models as ONNX or as a static site, and boards as files or pictures."""
