"""Ways to run an agent under supervision."""
