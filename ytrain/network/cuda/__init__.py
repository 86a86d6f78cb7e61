"""This package computes Ginny's features, outputs and gradient on an NVIDIA GPU, in CUDA."""
