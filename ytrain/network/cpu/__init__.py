"""This package is the CPU kernel, which computes Ginny and its gradient in Numba."""
