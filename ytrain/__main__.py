"""This module makes `python -m ytrain` run the `ytrain` command."""

from ytrain.cli import main

main()
