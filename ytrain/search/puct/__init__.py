"""This package holds the tree search by which the player `ytrain.Ginny` chooses its moves."""

# Raise this whenever a change alters the moves that the search chooses. A ladder, which is a rating
# tournament, counts the same model under two versions as two players, so that the games of
# different searches are never mixed.
SEARCH_VERSION = 2
