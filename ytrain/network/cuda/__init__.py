"""The built-in design on an NVIDIA GPU: its features, its answers and its gradient, in CUDA."""
