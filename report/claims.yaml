# Published claims, which every report judges on whatever runs it has. docs/claims.md describes the keys.
claims:
  # The ScaleGraph project's talk on XPregel. It does not say which of its two ratios belongs to which rival.
  - source: XPregel
    hardware: &unnamed a machine that it does not name
    statement: PageRank is an order of magnitude faster than with PBGL; its plots are marked 9.4× and 38.4×.
    published: 9.4
    setting: 30 iterations, with our engine in XPregel's place
    needs: runs of `pbgl`, which is a separate install
    test: {measure: against-libraries, workloads: pagerank, rival: pbgl}
    as_published: {datasets: "rmat:scale=25"}
  - source: XPregel
    hardware: *unnamed
    statement: PageRank is an order of magnitude faster than with Giraph; its plots are marked 9.4× and 38.4×.
    published: 38.4
    setting: 30 iterations, with Spark's GraphX in Giraph's place
    needs: runs of `spark`, which is a separate install
    test: {measure: against-libraries, workloads: pagerank, rival: spark}
  - source: XPregel
    hardware: *unnamed
    statement: MaxFlow is faster with flat messages than with serialised ones.
    published: 6
    setting: Our ablation, with pickled Python objects
    test: {measure: ratio, workloads: maxflow, of: {packing: pickle}, over: {system: pregel, packing: null}}
  - source: XPregel
    hardware: *unnamed
    statement: Serialising HyperANF's arrays on all threads speeds up the exchange.
    setting: Our ablation, with only the packing timed
    test:
      measure: ratio
      workloads: hyperanf
      quantity: packing_seconds
      of: {packing: serial}
      over: {system: pregel, packing: null, buffers: null}
  - source: XPregel
    hardware: *unnamed
    statement: HyperANF scales strongly.
    setting: Two ranks against one, run to the end
    test: {measure: two-ranks, workloads: hyperanf}
  - source: XPregel
    hardware: *unnamed
    statement: HyperANF scales weakly.
    setting: Edges per second as the graph and the ranks double together
    test: {measure: weak-scaling, workloads: hyperanf}
  - source: XPregel
    hardware: *unnamed
    statement: Keeping large arrays outside the garbage collector saves time.
    setting: Our ablation, with fresh buffers over reused ones in HyperANF
    test:
      measure: ratio
      workloads: hyperanf
      of: {buffers: fresh}
      over: {system: pregel, packing: null, buffers: null}
  - source: XPregel
    hardware: *unnamed
    statement: A fix to X10's scheduler makes PageRank faster.
    published: 3.4
    needs: X10 2.3.1, whose fault it was
