"""The `loopdeck` command."""
