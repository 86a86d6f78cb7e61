"""The Numba kernel: an accelerator for the built-in design on a CPU."""
