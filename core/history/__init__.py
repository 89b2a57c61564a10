"""Looking back: archived loops, and what a loop or a task changed."""
