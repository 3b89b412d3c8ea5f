title: Suitor against NetworKit's
description: The first two targets of the speed suite's matching part, alone.
fresh: true
rounds: 3
repeats: 3
datasets:
  skewed: rmat:scale=20
  flat: grid:side=1000
experiments:
  - {workloads: matching, datasets: [skewed, flat], systems: [suitor, networkit]}
targets:
  - title: Suitor against NetworKit's
    measure: ratio
    workloads: matching
    datasets: [skewed, flat]
    of: {system: networkit, matcher: suitor}
    over: {system: suitor}
    must: 2
    goal: 5
