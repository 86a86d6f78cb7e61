# @package _global_
# Train for ten minutes. The model then beats tuned rollout engines on boards of about 100 cells.
preset: default
