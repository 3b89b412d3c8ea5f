title: Speed of out-of-core embedding
description: >-
  Against PyTorch-BigGraph on FB15k-237, and a table of 4 GiB with a quarter of it in memory. It needs 13 GiB of disk in
  TMPDIR, and a quiet machine.
fresh: true
rounds: 3
repeats: 1
timeout: 1200
datasets:
  # Two training triples for each entity. Freebase86m has about four, which hide the disk more easily. Training
  # predicts no other triples, so these runs measure only time and memory. Their one epoch is valid at a low rate.
  4-GiB-table: kg:entities=2700000,relations=100,triples=6000000
experiments:
  - {workloads: kge, datasets: [WN18RR, FB15k-237], systems: outofcore, rounds: 1}
  # The epochs and all rates were chosen with split=valid, where PyTorch-BigGraph's MRR has levelled off.
  - workloads: kge
    datasets: FB15k-237
    systems: outofcore
    set: {epochs: 6, negatives: 100, rate: 0.2, penalty: 0.15}
  - workloads: kge
    datasets: FB15k-237
    systems: pbg
    set: {epochs: 6, negatives: 100, batch: 16000, rate: 0.1, relation_rate: 0.3, max_norm: 2}
  - workloads: kge
    datasets: 4-GiB-table
    systems: outofcore
    set: {dim: 400, epochs: 1, rate: 0.05, negatives: 100, batch: 250, partitions: 1}
  - workloads: kge
    datasets: 4-GiB-table
    systems: outofcore
    set: {dim: 400, epochs: 1, rate: 0.05, negatives: 100, batch: 250, memory: 1024}
targets:
  - &mrr
    title: MRR with no option set
    measure: value
    workloads: kge
    datasets: WN18RR
    quantity: mrr
    of: {system: outofcore, rate: null}
    must: 0.4
    goal: 0.46
  - {<<: *mrr, datasets: FB15k-237, must: 0.31, goal: 0.34}
  - title: Time to PyTorch-BigGraph's best MRR
    measure: ratio
    workloads: kge
    datasets: FB15k-237
    of: {system: pbg}
    over: {system: outofcore}
    must: 4
    goal: 15
  - title: MRR over PyTorch-BigGraph's plateau
    measure: ratio
    workloads: kge
    datasets: FB15k-237
    quantity: mrr
    of: {system: outofcore}
    over: {system: pbg}
    must: 1
    goal: 1
  - title: An epoch with a quarter of the table in memory, over all of it
    measure: ratio
    workloads: kge
    datasets: 4-GiB-table
    quantity: epoch_seconds
    of: {memory: 1024}
    over: {partitions: 1}
    at_most: true
    must: 1.15
    goal: 1
  - {measure: over-budget, workloads: kge, datasets: 4-GiB-table, must: 1.05, goal: 1}
