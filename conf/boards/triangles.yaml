# Only the regular board, as most Y programs play it.
{triangle: 1, bent: 0, mudcrack: 0, hex: 0}
