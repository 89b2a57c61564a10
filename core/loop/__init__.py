"""The loop as a library: its records, its state machine and its plan."""
