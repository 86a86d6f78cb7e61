"""The commands' options: composed by Hydra, and checked by pydantic."""
