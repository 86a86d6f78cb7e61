"""This package manages what a run keeps on disk: its options, checkpoints and snapshots."""
