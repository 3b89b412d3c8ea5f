title: Out-of-core embedding
description: A generated knowledge graph, with the table in memory and with a quarter of it there.
rounds: 1
repeats: 1
datasets:
  knowledge: kg:entities=5000,triples=100000
experiments:
  - workloads: kge
    datasets: knowledge
    systems: [outofcore, sync-lookup]
    set: {epochs: 4, negatives: 100}
  - workloads: kge
    datasets: knowledge
    systems: outofcore
    set: {epochs: 4, negatives: 100, partitions: 16, buffer: 4, ordering: [beta, hilbert]}
  - workloads: kge
    datasets: knowledge
    systems: sync-swap
    set: {epochs: 4, negatives: 100, partitions: 16, buffer: 4}
