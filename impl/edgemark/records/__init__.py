"""What is stored of a study: its records, and the result set that a report is drawn from."""
