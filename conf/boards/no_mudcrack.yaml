# The regular families alone: the control in the transfer experiment.
mudcrack: 0
