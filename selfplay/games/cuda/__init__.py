"""This package runs self-play wholly on an NVIDIA GPU, with `ytrain.network.cuda`'s network."""
