# Train only on Hex boards.
{triangle: 0, bent: 0, mudcrack: 0, hex: 1}
