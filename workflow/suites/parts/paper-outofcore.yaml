title: Out-of-core embedding at the published size
description: >-
  An epoch of Freebase86m, whose table of 100 values an entity takes 32 GiB, on one GPU at the price below. The
  synchronous look-up stands in for DGL-KE, and holds the whole table in memory; synchronous swapping stands in for
  PyTorch-BigGraph on a GPU, which its released version lacks. PyTorch-BigGraph itself runs on CPUs, on one machine and
  in its distributed mode. Nothing here trains on several GPUs.
repeats: 1
rounds: 3
timeout: 86400
price: 3.06
claims: published
experiments:
  - &epoch
    workloads: kge
    datasets: Freebase86m
    systems: [outofcore, sync-swap]
    threads: 32
    device: cuda
    set: {form: paper, epochs: 1, negatives: 100, partitions: 32, buffer: 8, ordering: [beta, hilbert]}
  - {<<: *epoch, systems: [outofcore, sync-lookup], set: {form: paper, epochs: 1, negatives: 100, partitions: 1}}
  # Half of the table is in memory for both, our slot for prefetching included.
  - {<<: *epoch, systems: outofcore, device: [cpu, cuda], set: {form: paper, epochs: 1, negatives: 100, partitions: 16, buffer: 7}}
  - {<<: *epoch, systems: pbg, device: cpu, set: {epochs: 1, negatives: 100, partitions: 4, batch: 4000}}
  - {<<: *epoch, systems: pbg, device: cpu, ranks: [2, 4, 8], set: {epochs: 1, negatives: 100, partitions: 16, batch: 4000}}
