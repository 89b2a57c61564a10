"""`loopdeck run`: driving an agent from a goal to verified, committed work."""
