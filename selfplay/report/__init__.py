"""This package judges a run's health, and writes its report."""
