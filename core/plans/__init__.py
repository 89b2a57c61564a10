"""Reading the plans of other tools, and bringing their tasks into a loop."""
