"""This package draws boards and positions as SVG and PDF."""
