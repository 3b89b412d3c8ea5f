"""GPUs, and what their kernels are written with."""
