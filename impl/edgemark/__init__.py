"""One command from graphs to a validated benchmark report."""
