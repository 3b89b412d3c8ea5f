title: Speed of the dynamic graph
fresh: true
rounds: 3
repeats: 1
timeout: 1200
datasets:
  # Under a name of its own, so that the targets of other parts on this graph do not read these problems.
  skewed-dynamic: rmat:scale=20
experiments:
  # Five batches of insertions, each followed by one of deletions, into all the rest of the graph.
  - workloads: stream
    datasets: skewed-dynamic
    systems: [dynamic, scipy, graphblas]
    set: &mixed {pattern: mixed, batch: 100000, batches: 5, queries: 0}
  # These are far behind, so one round shows it. rustworkx is left out: it looks for each edge along a linked list,
  # and would take hours to build the starting graph.
  - {workloads: stream, datasets: skewed-dynamic, systems: networkit, rounds: 1, set: *mixed}
  - {workloads: stream, datasets: skewed-dynamic, systems: graphblas, rounds: 1, set: {<<: *mixed, deferred: true}}
  # GraphBLAS is behind SciPy above, and would take minutes here.
  - {workloads: stream, datasets: skewed-dynamic, systems: [dynamic, scipy], set: {batch: 100000}}
  - workloads: stream
    datasets: CollegeMsg
    systems: [dynamic, networkit, rustworkx]
    repeats: 3
    set: {batch: [1, 10, 100]}
  # The window's edges are replaced three times over.
  - workloads: stream
    datasets: skewed-dynamic
    systems: dynamic
    rounds: 1
    set: {pattern: window, batch: 100000, queries: 0}
  # The structure is as batches leave it, not as a load from a CSR would.
  - workloads: [bfs, sssp, pagerank]
    datasets: skewed-dynamic
    systems: [dynamic, pregel, gap]
    repeats: 2
    set: {grown: 100000, sources: 2, iterations: 10}
targets:
  - &updates
    title: Inserts and deletes, against the fastest library
    measure: against-libraries
    workloads: stream
    datasets: skewed-dynamic
    of: {pattern: mixed}
    must: 6
    goal: 20
  - {<<: *updates, quantity: first, must: 3, goal: 10}
  - {<<: *updates, title: "Grown from nothing, against the fastest library", of: {pattern: insert}, must: 4, goal: 12}
  - {<<: *updates, title: "Small batches, against the fastest library", datasets: CollegeMsg, of: {}, must: 1, goal: 3}
  - title: In place, over the fastest static system
    measure: ratio
    workloads: [bfs, sssp, pagerank]
    datasets: skewed-dynamic
    of: {system: dynamic}
    over: {system: [pregel, gap, graphblas, scipy]}
    at_most: true
    must: 1.5
    goal: 1.1
  - title: Bytes for an arc after a long sliding window
    measure: value
    workloads: stream
    datasets: skewed-dynamic
    quantity: bytes_per_arc
    of: {system: dynamic, pattern: window}
    at_most: true
    must: 16
    goal: 8
