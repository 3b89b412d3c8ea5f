"""Compiling kernels for the CPU, and what they are written with."""
