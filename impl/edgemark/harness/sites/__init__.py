"""Where runs happen, and what they take there."""
