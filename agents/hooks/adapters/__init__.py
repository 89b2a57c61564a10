"""A module for each CLI, as `events` describes. Every tool call imports one, so they stay light."""
