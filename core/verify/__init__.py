"""Gates: finding them, running them, and what a run proves."""
