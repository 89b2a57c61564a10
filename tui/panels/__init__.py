"""One widget for each panel."""
