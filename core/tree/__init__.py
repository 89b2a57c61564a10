"""The content of a work tree, and what has changed in it."""
