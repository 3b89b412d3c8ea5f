"""On one rank, some answers are reached without running the supersteps."""
