"""This package reads the commands' options, which Hydra composes and pydantic checks."""
