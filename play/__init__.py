"""This package is the web server for the play page and for online games."""
