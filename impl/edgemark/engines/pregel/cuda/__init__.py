"""Programs that only broadcast, on GPUs. Importing a module of this package imports CUDA's packages."""
