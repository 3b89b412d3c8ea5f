"""The matchers and coarsening on a GPU. Importing a module of this package imports CUDA's packages."""
