# Train only on the regular families. This is the control in the transfer experiment.
mudcrack: 0
