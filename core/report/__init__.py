"""A loop as a document for others: one gathered model, and a renderer for each format."""
