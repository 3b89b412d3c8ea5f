# Run this with `edgemark report study.yaml`, and open report/study.html.
title: My breadth-first search
description: An outside program and a Python plug-in, beside edgemark's engine and SciPy.
plugins: [my-bfs.yaml, my_plugin.py]
# The report takes the side of these, and every other system is a rival.
ours: [my-bfs, my-numpy]
# Each run is launched once, and up to six times while it is too close to its rival to call.
rounds: [1, 6]
repeats: 3
datasets:
  mine: {from: edges.csv, directed: false}
  skewed: rmat:scale=12
experiments:
  - workloads: bfs
    datasets: [mine, skewed]
    systems: [my-bfs, pregel, scipy]
    set: {sources: 2}
  - workloads: degree
    datasets: skewed
claims:
  - source: My paper
    statement: My search needs less memory than SciPy's.
    expect: below
    test: {measure: ratio, quantity: peak_bytes, workloads: bfs, of: {system: my-bfs}, over: {system: scipy}}
