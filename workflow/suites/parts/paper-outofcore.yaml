title: Out-of-core embedding at the published size
description: >-
  An epoch of Freebase86m, whose table of 100 values an entity takes 32 GiB. The published runs had a GPU, at the price
  below. The synchronous look-up holds the whole table in memory.
repeats: 1
rounds: 3
timeout: 86400
price: 3.06
experiments:
  - workloads: kge
    datasets: Freebase86m
    systems: [outofcore, sync-swap]
    set: {epochs: 1, partitions: 32, buffer: 8, ordering: [beta, hilbert]}
  - workloads: kge
    datasets: Freebase86m
    systems: sync-lookup
    set: {epochs: 1}
  - workloads: kge
    datasets: Freebase86m
    systems: pbg
    set: {epochs: 1, partitions: 8, batch: 4000}
