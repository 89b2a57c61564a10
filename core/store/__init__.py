"""The `.loopdeck/` directory, shared with an agent that takes no lock."""
