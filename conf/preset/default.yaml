# @package _global_
# Ten minutes, to a model that beats tuned rollout engines on boards of about 100 cells.
preset: default
