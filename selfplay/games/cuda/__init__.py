"""Self-play wholly on an NVIDIA GPU, with the network of `ytrain.network.cuda`."""
