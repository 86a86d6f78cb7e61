# All four families, in the preset's own shares.
{}
