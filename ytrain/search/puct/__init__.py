"""This package holds the search that Ginny plays with."""

# Raise this whenever a change alters the moves that the search chooses. A ladder counts a model
# under another version as another player, so that their games are never mixed.
SEARCH_VERSION = 2
