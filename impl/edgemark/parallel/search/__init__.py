"""Distances from some sources in one kernel on all threads, for any engine that has a whole graph in one process."""
