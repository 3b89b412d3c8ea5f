title: Speed on a GPU against the targets
description: >-
  Our kernels beside libraries on the same GPU, and beside our own engines on all cores, in three alternating rounds
  of one sitting. All data is generated. Copying a graph to the GPU is part of preparing.
fresh: true
claims: published
include: parts/gpu-*.yaml
