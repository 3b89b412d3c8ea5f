"""From one run spec to its record."""
