"""The parts of the page that every workload gets."""
