"""Embeddings whose table need not fit in memory, after the design of Marius (Mohoney et al., OSDI 2021)."""
