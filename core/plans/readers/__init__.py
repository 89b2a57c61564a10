"""One reader for each format. Each returns a `Source`."""
