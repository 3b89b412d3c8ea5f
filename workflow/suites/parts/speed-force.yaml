title: Speed of embeddings against the targets
fresh: true
rounds: 3
repeats: 1
timeout: 1200
datasets:
  skewed: rmat:scale=20
experiments:
  # Each round has the next seed.
  - workloads: embedding
    datasets: [cora, citeseer, pubmed]
    systems: [force, deepwalk]
    rounds: 5
  - workloads: embedding
    datasets: [cora, citeseer, pubmed]
    systems: [force, deepwalk]
    rounds: 1
    set: {walks: [2, 5], epochs: [20, 160]}
  # On pubmed, this takes minutes.
  - workloads: embedding
    datasets: [cora, citeseer]
    systems: deepwalk
    rounds: 1
    set: {walks: 40}
  - workloads: embedding
    datasets: skewed
    systems: force
    set: {holdout: 0, walk: 0, epochs: 2, batch: 16384, fused: [true, false]}
  - workloads: embedding
    datasets: skewed
    systems: force
    ranks: [1, 2]
    threads: 1
    set: {holdout: 0, walk: 0, epochs: 2, batch: 16384}
  - workloads: spmm
    datasets: skewed
    systems: [force, graphblas]
  # On its one thread, SciPy is far from the fastest.
  - workloads: spmm
    datasets: skewed
    systems: scipy
    rounds: 1
targets:
  - title: Time to DeepWalk's micro-F1
    measure: time-to-accuracy
    workloads: embedding
    datasets: [cora, citeseer, pubmed]
    of: {system: force, epochs: 40}
    over: {system: deepwalk, walks: 10}
    mean: true
    must: 20
    goal: 100
  - title: Fused against separate
    measure: ratio
    workloads: embedding
    datasets: skewed
    of: {fused: false}
    over: {fused: true}
    must: 1.3
    goal: 2
  - {measure: against-libraries, workloads: spmm, datasets: skewed, must: 1.2, goal: 3}
  - {measure: two-ranks, workloads: embedding, datasets: skewed, must: 1.4, goal: 1.9}
