"""This package reviews recorded games, and reports what each move cost."""
