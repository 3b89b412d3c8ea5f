"""Graphs in memory, in stores and in files."""
