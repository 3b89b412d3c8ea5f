"""On one rank, the end of a relaxation is reached without running its supersteps."""
