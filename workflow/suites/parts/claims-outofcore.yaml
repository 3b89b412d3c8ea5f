title: Claims about out-of-core embedding
fresh: true
repeats: 1
timeout: 1200
# An example of what two cores cost to rent. Put your own machine's price here.
price: 0.1
datasets:
  small-kg: kg:entities=2000,triples=50000
  large-kg: kg:entities=640000,relations=100,triples=3000000
experiments:
  # Only the swaps count here. Orderings with more swaps cut smaller batches, and so learn more in the one epoch.
  - workloads: kge
    datasets: small-kg
    systems: outofcore
    set: {dim: 32, epochs: 1, partitions: 32, buffer: [4, 8, 16], ordering: [beta, hilbert, rows, random]}
  # Accuracy: with no staleness, with some, and with a quarter of the table in memory.
  - workloads: kge
    datasets: FB15k-237
    systems: outofcore
    rounds: 2
    set: {epochs: 6, penalty: 0.1, partitions: 1, staleness: [0, 4]}
  - workloads: kge
    datasets: FB15k-237
    systems: outofcore
    rounds: 2
    set: {epochs: 6, penalty: 0.1, partitions: 32, buffer: 8}
  # Utilisation: one thread computes, as one GPU would, and the other is the host.
  - workloads: kge
    datasets: large-kg
    systems: [outofcore, sync-lookup]
    threads: 2
    set: {epochs: 1, workers: 1, partitions: 1}
  - workloads: kge
    datasets: large-kg
    systems: [outofcore, sync-swap]
    threads: 2
    set: {epochs: 1, workers: 1, partitions: 32, buffer: 8}
  # Time: half of the table is in memory for both, our slot for prefetching included.
  - workloads: kge
    datasets: large-kg
    systems: outofcore
    rounds: 2
    set: {epochs: 1, partitions: 16, buffer: 7}
  - workloads: kge
    datasets: large-kg
    systems: pbg
    rounds: 2
    set: {epochs: 1, partitions: 4, batch: 4000}
claims:
  - source: Marius
    statement: BETA makes 78 swaps with 32 partitions and a buffer of 8, by its formula.
    published: 78
    expect: exact
    setting: Swaps counted in an epoch of training
    test:
      measure: value
      workloads: kge
      quantity: swaps
      of: {system: outofcore, ordering: beta, partitions: 32, buffer: 8, epochs: 1}
  - source: Marius
    statement: BETA makes fewer swaps than other orderings.
    setting: The best of Hilbert, row by row and random, each with the best eviction
    test: {measure: against-orderings, workloads: kge}
  - source: Marius
    statement: The pipeline keeps the device busier than a synchronous look-up for each batch does.
    hardware: one GPU
    setting: A core as the device; DGL-KE's scheme in our engine
    test:
      measure: ratio
      workloads: kge
      quantity: busy_compute
      of: {system: outofcore, workers: 1, partitions: 1}
      over: {system: sync-lookup, workers: 1}
  - source: Marius
    statement: Prefetching keeps the device busier than synchronous swapping does.
    hardware: one GPU
    setting: A core as the device; PyTorch-BigGraph's scheme in our engine
    test:
      measure: ratio
      workloads: kge
      quantity: busy_compute
      of: {system: outofcore, workers: 1, partitions: 32, buffer: 8}
      over: {system: sync-swap, workers: 1, partitions: 32, buffer: 8}
  - source: Marius
    statement: Bounded staleness costs no accuracy.
    expect: same
    setting: MRR with a bound of 4, over that with none stale
    test: {measure: ratio, workloads: kge, quantity: mrr, of: {partitions: 1, staleness: 4}, over: {staleness: 0}}
  - source: Marius
    statement: Training out of core is as accurate as training in memory.
    expect: same
    setting: MRR with 8 of 32 partitions in memory, over that with all
    test:
      measure: ratio
      workloads: kge
      quantity: mrr
      of: {system: outofcore, partitions: 32, buffer: 8}
      over: {partitions: 1, staleness: 4}
  - source: Marius
    statement: An epoch is faster, and so on one machine cheaper, than PyTorch-BigGraph's.
    hardware: one GPU
    published: 4.2
    setting: Our engine on CPU cores, with half of the table in memory for both
    needs: it needs PyTorch-BigGraph, on a graph larger than the cache
    test:
      measure: ratio
      workloads: kge
      of: {system: pbg, partitions: 4}
      over: {system: outofcore, partitions: 16, buffer: 7}
