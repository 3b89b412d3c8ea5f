"""The pipeline's middle stages on a GPU. Importing a module of this package imports CUDA's packages."""
