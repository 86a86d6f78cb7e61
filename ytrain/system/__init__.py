"""This package deals with the operating system: files, signals, memory and the process."""
