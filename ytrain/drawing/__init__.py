"""Boards and positions as SVG and PDF."""
