"""One module for each language. `scan` yields the tests in a text, or raises `Unreadable`."""
