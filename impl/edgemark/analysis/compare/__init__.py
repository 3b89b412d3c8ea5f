"""Two sets of records, side by side. Only the records are needed: no suite, plug-in or data."""
