"""What selects or silences checks in each tool's settings, whichever file holds them."""
