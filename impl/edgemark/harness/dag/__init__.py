"""The jobs of the workflow's rules."""
