title: Claims about out-of-core embedding
fresh: true
rounds: 1
repeats: 1
timeout: 1200
# An example of what two cores cost to rent. Put your own machine's price here.
price: 0.1
datasets:
  small-kg: kg:entities=2000,triples=50000
  large-kg: kg:entities=640000,relations=100,triples=3000000
  # Larger than the cache too, and with triples enough for each entity that an epoch learns.
  dense-kg: kg:entities=40000,relations=100,triples=3000000
claims: published
experiments:
  # Only the swaps count here. Orderings with more swaps cut smaller batches, and so learn more in the one epoch.
  - workloads: kge
    datasets: small-kg
    systems: outofcore
    set:
      {form: paper, dim: 32, epochs: 1, negatives: 100,
       partitions: 32, buffer: [4, 8, 16], ordering: [beta, hilbert, rows, random]}
  # Accuracy: with no staleness, with some, and with a quarter of the table in memory.
  - workloads: kge
    datasets: FB15k-237
    systems: outofcore
    rounds: 2
    set: {form: paper, epochs: 6, negatives: 100, partitions: 1, staleness: [0, 4]}
  - workloads: kge
    datasets: FB15k-237
    systems: outofcore
    rounds: 2
    set: {form: paper, epochs: 6, negatives: 100, partitions: 32, buffer: 8}
  # Utilisation: one thread computes, as one GPU would, and the other is the host.
  - workloads: kge
    datasets: large-kg
    systems: [outofcore, sync-lookup]
    threads: 2
    rounds: 2
    set: {form: paper, epochs: 1, negatives: 100, workers: 1, partitions: 1}
  - workloads: kge
    datasets: large-kg
    systems: [outofcore, sync-swap]
    threads: 2
    rounds: 2
    set: {form: paper, epochs: 1, negatives: 100, workers: 1, partitions: 32, buffer: 8}
  # Time: half of the table is in memory for both, our slot for prefetching included.
  - workloads: kge
    datasets: dense-kg
    systems: outofcore
    rounds: 2
    set: {form: paper, epochs: 1, negatives: 100, partitions: 16, buffer: 7}
  - workloads: kge
    datasets: dense-kg
    systems: pbg
    rounds: 2
    set: {epochs: 1, negatives: 100, partitions: 4, batch: 4000}
