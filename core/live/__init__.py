"""What the agents are doing now. Hooks import this, so it loads no more than `json` does."""
