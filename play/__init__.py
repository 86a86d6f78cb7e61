"""The server of the play page."""
