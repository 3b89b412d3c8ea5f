"""Vertex programs in supersteps (Malewicz et al., SIGMOD 2010), compiled, over ranks and threads."""
