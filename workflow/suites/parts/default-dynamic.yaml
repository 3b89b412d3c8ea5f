title: The dynamic graph
description: Real messages in order of arrival, and the last steps of a sliding window, with searches between batches.
rounds: 1
repeats: 1
datasets:
  arrivals: stream:scale=17
experiments:
  - workloads: stream
    datasets: CollegeMsg
    systems: [dynamic, networkit, scipy]
    rounds: [1, 2]
    set: {batch: 1000}
  - workloads: stream
    datasets: arrivals
    systems: [dynamic, scipy]
    rounds: [1, 2]
    set: {pattern: window, batches: 20, queries: 1, batch: [1000, 30000]}
  - workloads: stream
    datasets: arrivals
    systems: dynamic
    set: {pattern: window, batches: 20, queries: 1, batch: 1000, resident: [30000, 120000]}
