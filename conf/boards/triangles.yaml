# Train only on triangular boards, which most Y programs use.
{triangle: 1, bent: 0, mudcrack: 0, hex: 0}
