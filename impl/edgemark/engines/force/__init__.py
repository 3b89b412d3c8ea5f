"""Force-directed node embedding and sparse-dense products, over ranks and threads."""
