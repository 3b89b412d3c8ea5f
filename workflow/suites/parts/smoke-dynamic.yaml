title: Smoke test of the dynamic graph
rounds: 1
repeats: 1
timeout: 300
experiments:
  - workloads: stream
    datasets: stream:scale=9
    systems: [dynamic, scipy]
    ranks: 2
    threads: 1
    set: {pattern: window}
