"""The dynamic graph on a GPU, in the layout that the CPU uses."""
