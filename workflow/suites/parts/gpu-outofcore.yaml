title: Out-of-core embedding on a GPU
fresh: true
rounds: 3
repeats: 1
timeout: 600
datasets:
  # With so few triples for each entity, training fits them and predicts no others: these runs measure only time.
  large-kg: kg:entities=640000,relations=100,triples=3000000
experiments:
  # With the table in the host's memory, a batch's rows cross the bus both ways.
  - workloads: kge
    datasets: large-kg
    systems: [outofcore, sync-lookup]
    device: cuda
    set: {form: paper, epochs: 3, negatives: 100, batch: 10000, partitions: 1, table: [host, device]}
  # A quarter of the table is in memory, and the rest on disk.
  - workloads: kge
    datasets: large-kg
    systems: [outofcore, sync-swap]
    device: cuda
    rounds: 1
    set: {form: paper, epochs: 3, negatives: 100, batch: 10000, partitions: 16, buffer: 4}
targets:
  - title: Pipelined against synchronous, on a GPU
    measure: ratio
    workloads: kge
    datasets: large-kg
    quantity: epoch_seconds
    of: {system: sync-lookup, device: cuda}
    over: {system: outofcore, device: cuda, partitions: 1, table: host}
    must: 1.5
    goal: 4
claims:
  - source: Marius
    statement: The pipeline keeps a GPU busier than a synchronous look-up for each batch does.
    hardware: one GPU
    setting: The share of time in the compute stage; DGL-KE's scheme in our engine
    needs: a GPU
    test:
      measure: ratio
      workloads: kge
      quantity: busy_compute
      of: {system: outofcore, device: cuda, partitions: 1, table: host}
      over: {system: sync-lookup, device: cuda}
