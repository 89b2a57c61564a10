"""A function for each action, named as its id. A module is loaded at the first of its keys."""
