"""What `loopdeck run` is doing, as the dashboard and the commands see it."""
