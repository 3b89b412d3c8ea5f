"""Force-directed embedding and SpMM on GPUs. Importing a module of this package imports CUDA's packages."""
