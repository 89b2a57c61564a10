"""The loop, its store and its verification. Nothing here knows about a terminal."""
