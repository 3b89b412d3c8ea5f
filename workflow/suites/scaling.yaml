title: Scaling on the cores at hand
description: >-
  Every engine by threads and by ranks, on fixed data and on data that grows with the cores. All of it is generated.
  The targets are for 16 cores.
fresh: true
include: parts/scaling-*.yaml
