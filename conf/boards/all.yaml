# Train on all four families of boards, in the preset's own shares.
{}
