"""Kernels, threads and ranks."""
