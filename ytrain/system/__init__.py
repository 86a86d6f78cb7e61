"""Files, signals, and the process itself."""
