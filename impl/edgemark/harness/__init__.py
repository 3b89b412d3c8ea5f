"""Planning, launching, timing and recording runs."""
