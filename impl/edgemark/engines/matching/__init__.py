"""Weighted matching, and the multilevel partitioner that coarsens with it."""
