"""What the network is told about a position."""
