"""`loopdeck-hook`. It runs on every tool call, so it loads no more than `json` does."""
