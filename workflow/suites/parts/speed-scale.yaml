title: Scaling on two cores, and memory, messages and balance on many ranks
fresh: true
# A verdict on times takes three launches of each side. Short runs vary more, and get seven.
rounds: 3
repeats: 1
timeout: 1200
datasets:
  skewed: rmat:scale=20
  skewed-dynamic: rmat:scale=20
  flat: grid:side=1000
  vectors: blobs:count=100000,dim=128
experiments:
  - {workloads: pagerank, datasets: skewed, systems: pregel, ranks: [1, 2], threads: 1, repeats: 3, rounds: 7}
  - {workloads: embedding, datasets: skewed, systems: force, ranks: [1, 2], threads: 1, set: {holdout: 0}}
  # Memory and counts need one launch, and no more cores than there are.
  - &counted {workloads: pagerank, datasets: skewed, systems: pregel, ranks: 16, threads: 1, rounds: 1}
  - {<<: *counted, datasets: flat, ranks: [1, 4, 16]}
  - &projected {<<: *counted, workloads: matching, datasets: &small "rmat:scale=15", systems: ld2d, ranks: [1, 16]}
  - {<<: *projected, workloads: embedding, systems: force, set: {form: paper, epochs: 5, holdout: 0}}
  # The settings are those of the other parts, so that most of these are their runs.
  - workloads: &four [pagerank, bfs, sssp, wcc]
    datasets: [skewed, FLA]
    systems: pregel
    threads: [1, 2]
    rounds: 7
    set: {sources: 3}
  - {workloads: kcore, datasets: skewed, systems: structure, threads: [1, 2], rounds: 7}
  - {workloads: matching, datasets: skewed, systems: suitor, threads: [1, 2]}
  - {workloads: partition, datasets: skewed, systems: multilevel, threads: [1, 2], set: {parts: 16}}
  - {workloads: embedding, datasets: skewed, systems: force, threads: [1, 2], set: {holdout: 0}}
  - workloads: stream
    datasets: skewed-dynamic
    systems: dynamic
    threads: [1, 2]
    set: {pattern: mixed, batch: 100000, batches: 5, queries: 0}
  # These two engines take no plain graph.
  - {workloads: knn, datasets: vectors, systems: rptrees, threads: [1, 2]}
  - workloads: kge
    datasets: FB15k-237
    systems: outofcore
    threads: [1, 2]
    set: {epochs: 6, negatives: 100, rate: 0.2, penalty: 0.15}
targets:
  - &serial
    title: Serial share of the first answer
    measure: value
    quantity: serial_first
    workloads: &on-skewed [pagerank, bfs, sssp, wcc, kcore, matching, partition, embedding]
    datasets: skewed
    of: {system: &engines [pregel, structure, suitor, multilevel, force, rptrees, outofcore], ranks: 1, threads: 2}
    at_most: true
    must: 0.05
    goal: 0.01
  - {<<: *serial, workloads: stream, datasets: skewed-dynamic, of: {system: dynamic, pattern: mixed, ranks: 1, threads: 2}}
  - {<<: *serial, workloads: knn, datasets: vectors}
  - {<<: *serial, workloads: kge, datasets: FB15k-237}
  - &threads
    title: Two threads against one
    measure: ratio
    quantity: first
    workloads: *on-skewed
    datasets: skewed
    of: {system: *engines, ranks: 1, threads: 1}
    over: {system: *engines, ranks: 1, threads: 2}
    must: 1.5
    goal: 1.9
  - <<: *threads
    workloads: stream
    datasets: skewed-dynamic
    of: {system: dynamic, ranks: 1, threads: 1}
    over: {system: dynamic, ranks: 1, threads: 2}
  - {<<: *threads, workloads: knn, datasets: vectors}
  - {<<: *threads, workloads: kge, datasets: FB15k-237}
  - {<<: *threads, workloads: *four, datasets: FLA}
  - {measure: two-ranks, workloads: [pagerank, embedding], datasets: skewed, must: 1.5, goal: 1.9}
  - &sixteen
    title: Private memory of a rank, at 16 ranks over 1
    measure: ratio
    quantity: private_bytes
    workloads: pagerank
    datasets: flat
    of: {system: pregel, ranks: 16, threads: 1}
    over: {system: pregel, ranks: 1, threads: 1}
    at_most: true
    must: 0.1
    goal: 0.07
  - <<: *sixteen
    title: Messages of all ranks, at 16 ranks over 4, where 4 means as many for each
    quantity: messages
    over: {system: pregel, ranks: 4, threads: 1}
    must: 6
    goal: 4
  - title: Arcs read by the busiest of 16 ranks, over the mean
    measure: ratio
    quantity: work_imbalance
    workloads: pagerank
    datasets: skewed
    of: {system: pregel, ranks: 16, threads: 1}
    at_most: true
    must: 1.15
    goal: 1.03
  - &bytes
    title: Error of projected bytes at 16 ranks
    measure: projection-error
    workloads: pagerank
    datasets: skewed
    of: {ranks: 16}
    must: 0.1
    goal: 0.02
  - {<<: *bytes, workloads: [matching, embedding], datasets: *small}
