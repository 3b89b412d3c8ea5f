# The publications behind our engines, for the suites that say `claims: published`. docs/claims.md describes the keys.
papers:
  - name: xpregel
    source: XPregel
    title: XPregel
    credit: >-
      The ScaleGraph project's talk on XPregel, which does not name its machine. Our engine pregel stands in its place.
    plots: [pagerank-scaling, pagerank-weak, hyperanf-scaling, hyperanf-weak]
    figures:
      - title: PageRank against other distributed systems
        quantity: Speed-up
        unit: ratio
        setting: >-
          Against Giraph and PBGL, in 30 iterations on RMAT of scale 25, and of scale 22 for each node. The talk does
          not say which figure belongs to which rival.
        published: {One of its two plots: 9.4, The other: 38.4}
        our_setting: Spark's GraphX stands in Giraph's place.
        ours:
          Against PBGL: {measure: against-libraries, workloads: pagerank, rival: pbgl}
          Against GraphX: {measure: against-libraries, workloads: pagerank, rival: spark}
      - title: Flat messages against serialised ones
        quantity: Speed-up
        unit: ratio
        setting: In X10.
        published: {MaxFlow: 6}
        our_setting: Our ablation, with pickled Python objects.
        ours:
          MaxFlow: {measure: ratio, workloads: maxflow, of: {packing: pickle}, over: {system: pregel, packing: parallel}}
  - name: matching
    source: Mandulak and Slota
    title: 2D sparse matching
    credit: >-
      Mandulak and Slota, "2D Sparse Communication Methods for Maximum Weight Matching Applications on GPUs", SIAM CSE
      2025. The plots in our copy of the talk carry no figures, so its words stand beside our engines ld, ld2d and multilevel.
    plots: [partition-levels-by-matcher, partition-cut-by-matcher, matching-time, matching-scaling, matching-bytes]
  - name: arrayfire
    source: ArrayFire Graph
    title: ArrayFire Graph
    credit: >-
      Aatish, "ArrayFire Graph: Dynamic Graph Library for GPUs". The plots in our copy of the talk carry no figures, so
      its words stand beside our engine dynamic.
    plots: [stream-sweep-batch-updates-per-second, stream-rate, "*-sweep-resident"]
  - name: embedding
    source: Ranawaka and Azad
    title: Distributed node embedding
    credit: >-
      Ranawaka and Azad, "Scalable Node Embedding Algorithms using Distributed Sparse Matrix Operations", on
      Perlmutter's CPU nodes. Our engine force stands in its place.
    plots: [embedding-quality, embedding-shares-*, embedding-scaling, embedding-budget-*]
    figures:
      - title: Sparsity-aware SpMM against 1.5D dense shifting
        quantity: Speed-up
        unit: ratio
        setting: With 4 ranks of 32 threads on each node.
        published: {SpMM: 5}
        our_setting: Against our reimplementation, with the same local kernel.
        ours:
          SpMM:
            {measure: ratio, workloads: spmm, of: {system: dense-shifting, ranks: [2, 128]}, over: {system: force, ranks: [2, 128]}}
      - title: Eight times the resources
        quantity: Speed-up
        unit: ratio
        setting: With 16K vertices for each rank in a minibatch.
        published: {Embedding: 8}
        our_setting: 16 ranks against 128.
        suite: paper
        ours:
          Embedding:
            measure: ratio
            workloads: embedding
            of: {strategy: adaptive, form: paper, batch: 16384, ranks: 16}
            over: {strategy: adaptive, form: paper, batch: 16384, ranks: 128}
  - name: marius
    source: Marius
    title: Marius
    credit: >-
      Mohoney, Waleffe, Xu, Rekatsinas and Venkataraman, "Marius: Learning Massive Graph Embeddings on a Single
      Machine", OSDI 2021, with the figures of Venkataraman's lecture on it (CS 744, 2024). Our engine outofcore stands
      in its place.
    plots: [kge-swaps-*, kge-quality]
    figures:
      - title: The time of an epoch
        quantity: Epoch
        unit: s
        setting: Of Freebase86m.
        published:
          Marius, 1 GPU: 727
          DGL-KE, 2 GPUs: 1068
          DGL-KE, 4 GPUs: 542
          DGL-KE, 8 GPUs: 277
          DGL-KE, distributed: 1622
          PyTorch-BigGraph, 1 GPU: 3060
          PyTorch-BigGraph, 2 GPUs: 1400
          PyTorch-BigGraph, 4 GPUs: 515
          PyTorch-BigGraph, 8 GPUs: 419
          PyTorch-BigGraph, distributed: 1474
        our_setting: Other data on another machine, so compare only within a side.
        ours: &epochs
          Our engine: {measure: value, workloads: kge, quantity: epoch_seconds, of: {system: outofcore}}
          DGL-KE: {measure: value, workloads: kge, quantity: epoch_seconds, of: {system: dgl-ke}}
          PyTorch-BigGraph: {measure: value, workloads: kge, quantity: epoch_seconds, of: {system: pbg}}
      - title: The cost of an epoch
        quantity: Cost
        unit: $
        setting: Of Freebase86m. The costs imply about $3.06 for an hour of a GPU.
        published:
          Marius, 1 GPU: 0.61
          DGL-KE, 2 GPUs: 1.81
          DGL-KE, 4 GPUs: 1.84
          DGL-KE, 8 GPUs: 1.88
          DGL-KE, distributed: 2.22
          PyTorch-BigGraph, 1 GPU: 2.60
          PyTorch-BigGraph, 2 GPUs: 2.38
          PyTorch-BigGraph, 4 GPUs: 1.75
          PyTorch-BigGraph, 8 GPUs: 2.84
          PyTorch-BigGraph, distributed: 2.02
        our_setting: At the suite's price for an hour of this machine.
        ours: *epochs

claims:
  # The ScaleGraph project's talk on XPregel. It does not say which of its two ratios belongs to which rival.
  - source: XPregel
    hardware: &unnamed a machine that it does not name
    statement: PageRank is an order of magnitude faster than with PBGL; its plots are marked 9.4× and 38.4×.
    by: 9.4
    setting: 30 iterations, with our engine in XPregel's place
    needs: the claims suite, and PBGL
    test: {measure: against-libraries, workloads: pagerank, rival: pbgl}
  - source: XPregel
    hardware: *unnamed
    statement: PageRank is an order of magnitude faster than with Giraph; its plots are marked 9.4× and 38.4×.
    by: 9.4
    setting: 30 iterations, with Spark's GraphX in Giraph's place
    needs: the claims suite, and Spark
    test: {measure: against-libraries, workloads: pagerank, rival: spark}
  - source: XPregel
    hardware: *unnamed
    statement: MaxFlow is faster with flat messages than with serialised ones.
    published: 6
    setting: Our ablation, with pickled Python objects
    test: {measure: ratio, workloads: maxflow, of: {packing: pickle}, over: {system: pregel, packing: parallel}}
  - source: XPregel
    hardware: *unnamed
    statement: Serialising HyperANF's arrays on all threads speeds up the exchange.
    setting: Our ablation, with only the packing timed
    test:
      measure: ratio
      workloads: hyperanf
      quantity: packing_seconds
      of: {packing: serial}
      over: {system: pregel, packing: parallel, buffers: reused}
  - source: XPregel
    hardware: *unnamed
    statement: HyperANF scales strongly.
    by: 1.4
    setting: Two ranks against one, run to the end; scaling is an efficiency of 70%
    test: {measure: two-ranks, workloads: hyperanf}
  - source: XPregel
    hardware: *unnamed
    statement: HyperANF scales weakly.
    by: 1.4
    setting: Edges per second as the graph and the ranks double together; scaling is an efficiency of 70%
    test: {measure: weak-scaling, workloads: hyperanf}
  - source: XPregel
    hardware: *unnamed
    statement: Keeping large arrays outside the garbage collector saves time.
    setting: Our ablation, with fresh buffers over reused ones in HyperANF
    test:
      measure: ratio
      workloads: hyperanf
      of: {buffers: fresh}
      over: {system: pregel, packing: parallel, buffers: reused}
  - source: XPregel
    hardware: *unnamed
    statement: Keeping large arrays outside the garbage collector saves memory.
    setting: Our ablation, with the peak of fresh buffers over that of reused ones in HyperANF
    by: 1.05
    test:
      measure: ratio
      workloads: hyperanf
      quantity: private_bytes
      of: {buffers: fresh}
      over: {system: pregel, packing: parallel, buffers: reused}
  - source: XPregel
    hardware: *unnamed
    statement: A fix to X10's scheduler makes PageRank faster.
    published: 3.4
    needs: X10 2.3.1, whose fault it was

  # Mandulak and Slota, "2D Sparse Communication Methods for Maximum Weight Matching Applications on GPUs", SIAM CSE 2025.
  - source: &talk Mandulak and Slota
    statement: LD matching mostly needs fewer coarsening levels than METIS's own heavy-edge matching.
    setting: &swapped Matchers swapped inside our partitioner, not inside METIS; 32 parts
    expect: below
    holds: mostly
    test:
      measure: ratio
      workloads: partition
      quantity: levels
      of: {matcher: ld, clusters: false, parts: 32}
      over: &heavy {matcher: heavy-edge, clusters: false, parts: 32}
  - source: *talk
    statement: 2/3−ε matching mostly needs fewer coarsening levels than METIS's own heavy-edge matching.
    setting: *swapped
    expect: below
    holds: mostly
    test:
      measure: ratio
      workloads: partition
      quantity: levels
      of: {matcher: twothirds, clusters: false, parts: 32}
      over: *heavy
  - &cut
    source: *talk
    statement: The edge cut stays about the same with LD matching, at 32 parts and at other counts.
    setting: Matchers swapped inside our partitioner; within 10% at 8, 32 and 128 parts
    expect: same
    within: 0.1
    graphs: 3
    test:
      measure: ratio
      workloads: partition
      quantity: cut
      of: {matcher: ld, clusters: false}
      over: {matcher: heavy-edge, clusters: false}
  - <<: *cut
    statement: The edge cut stays about the same with 2/3−ε matching, at 32 parts and at other counts.
    test:
      measure: ratio
      workloads: partition
      quantity: cut
      of: {matcher: twothirds, clusters: false}
      over: {matcher: heavy-edge, clusters: false}
  - source: *talk
    statement: Approximate matching is far faster than optimal matching.
    by: 10
    setting: LEMON's time over that of our threaded Suitor; far is ten times
    needs: LEMON, on a graph larger than the cache
    test: {measure: ratio, workloads: matching, of: {system: lemon}, over: {system: suitor}}
  - source: *talk
    hardware: GPUs
    statement: Approximate matching is faster still on a GPU.
    setting: Suitor's time on the CPU over that on the GPU
    needs: a GPU
    suite: gpu
    test: {measure: ratio, workloads: matching, of: {system: suitor, device: cpu}, over: {system: suitor, device: cuda}}
  - source: *talk
    hardware: GPUs
    statement: Communication is the bottleneck of multi-GPU LD.
    needs: several GPUs. The view of where the time goes has the shares of any such run
  - source: *talk
    hardware: GPUs
    statement: Sparse 2D exchange relieves the communication that limits multi-GPU LD.
    setting: Bytes of ld2d over those of our own dense 1D exchange, on 16 CPU ranks
    expect: below
    graphs: 3
    test:
      measure: ratio
      workloads: matching
      quantity: bytes_sent
      of: {system: ld2d, ranks: 16}
      over: {system: ld, exchange: dense, ranks: 16}
  - source: *talk
    statement: 2D blocks balance the nonzeros better than 1D rows.
    setting: Arcs of the fullest of 16 ranks, 2D over 1D. Our 1D ranges are already cut by arcs
    expect: below
    graphs: 3
    test:
      measure: ratio
      workloads: matching
      quantity: arc_imbalance
      of: {system: ld2d, ranks: 16}
      over: {system: ld, ranks: 16}
  - source: *talk
    hardware: GPUs
    statement: Sparse 2D LD starts slower than multi-GPU LD.
    setting: Time of ld2d over that of our dense 1D variant, on one CPU rank
    test:
      measure: ratio
      workloads: matching
      of: {system: ld2d, ranks: 1, threads: 1}
      over: {system: ld, exchange: dense, ranks: 1, threads: 1}
  - source: *talk
    hardware: GPUs
    statement: Sparse 2D LD scales strongly on most graphs.
    by: 2.8
    holds: mostly
    setting: Time of ld2d on one CPU rank over that on four, the smallest square grid; scaling is an efficiency of 70%
    needs: four cores
    test:
      measure: ratio
      workloads: matching
      of: {system: ld2d, ranks: 1, threads: 1}
      over: {system: ld2d, ranks: 4, threads: 1}
  - source: *talk
    hardware: GPUs
    statement: Sparse 2D LD levels off at 64 ranks.
    setting: Time of ld2d on 64 CPU ranks over that on 144
    needs: the paper suite, on 144 cores
    suite: paper
    expect: same
    within: 0.25
    test: {measure: ratio, workloads: matching, of: {system: ld2d, ranks: 64}, over: {system: ld2d, ranks: 144}}

  # Ranawaka and Azad, "Scalable Node Embedding Algorithms using Distributed Sparse Matrix Operations".
  - source: &source Ranawaka and Azad
    hardware: &hardware Perlmutter's CPU nodes, 4 ranks of 32 threads on each
    statement: Force-directed embedding classifies vertices as well as the baselines, or better.
    setting: Micro-F1 of the paper's form over the best baseline's, both chosen on the validation vertices; within 3%
    expect: at-least
    within: 0.03
    graphs: 2
    test:
      measure: ratio
      workloads: embedding
      quantity: micro_f1
      of: &form {system: force, form: paper, ranks: 1, dim: 128}
      over: &baselines {system: [deepwalk, harp-style, distger-style, distger, force2vec, pbg], dim: 128}
  - source: *source
    hardware: *hardware
    statement: It predicts links as well as the baselines, or better.
    setting: AUC, likewise
    expect: at-least
    within: 0.03
    graphs: 2
    test: {measure: ratio, workloads: embedding, quantity: auc, of: *form, over: *baselines}
  - source: *source
    hardware: *hardware
    statement: It reaches the baselines' accuracy in less time.
    setting: The time of the fastest accurate baseline, over that of the paper's form to within a point of its micro-F1
    test: {measure: time-to-accuracy, workloads: embedding, of: *form, over: *baselines}
  - source: *source
    hardware: *hardware
    statement: The hybrid of push and pull is the fastest for minibatches.
    setting: The time of the faster of push and pull, over the hybrid's
    test:
      measure: ratio
      workloads: embedding
      of: {strategy: [pull, push], overlap: false, form: paper, batch: 16384, ranks: &timed [2, 128]}
      over: {strategy: adaptive, overlap: false, form: paper, batch: 16384, ranks: *timed}
  - source: *source
    hardware: *hardware
    statement: The hybrid needs less memory than push.
    setting: Push's cache over that at a budget of 1
    graphs: 2
    test:
      measure: ratio
      workloads: embedding
      quantity: cache_bytes
      of: {strategy: push, form: paper, batch: &minibatch [null, 256, 16384], ranks: &counted [8, 128]}
      over: {strategy: adaptive, budget: 1, form: paper, batch: *minibatch, ranks: *counted}
  - source: *source
    hardware: *hardware
    statement: Pull is fastest at full batch.
    setting: Push's time over pull's. Ours then send the same messages
    test:
      measure: ratio
      workloads: embedding
      of: {strategy: push, batch: 0, ranks: *timed}
      over: {strategy: pull, batch: 0, ranks: *timed}
  - source: *source
    hardware: *hardware
    statement: Overlapping messages with computation shortens the run.
    setting: Pull's time without overlap, over that with it
    test:
      measure: ratio
      workloads: embedding
      of: {overlap: false, strategy: pull, batch: 16384, ranks: *timed}
      over: {overlap: true, strategy: pull, batch: 16384, ranks: *timed}
  - source: *source
    hardware: *hardware
    statement: Sparsity-aware SpMM is faster than 1.5D dense shifting.
    published: 5
    setting: Against our reimplementation, with the same local kernel
    test: {measure: ratio, workloads: spmm, of: {system: dense-shifting, ranks: *timed}, over: {system: force, ranks: *timed}}
  - source: *source
    hardware: *hardware
    statement: Eight times the resources give eight times the speed.
    published: 8
    by: 7
    setting: 16 ranks against 128, with minibatches of 16,384
    needs: 32 nodes, and the paper suite
    suite: paper
    as_published: {datasets: [arabic-2005, it-2004, GAP-web, uk-2002, twitter7], ranks: 128}
    test:
      measure: ratio
      workloads: embedding
      of: {strategy: adaptive, form: paper, batch: 16384, ranks: 16}
      over: {strategy: adaptive, form: paper, batch: 16384, ranks: 128}
  - source: *source
    hardware: *hardware
    statement: It scales to 256 nodes, and 1,024 ranks.
    by: 1.4
    setting: 512 ranks against 1,024; scaling is an efficiency of 70%
    needs: 256 nodes, and the paper suite
    suite: paper
    as_published: {datasets: [arabic-2005, it-2004, GAP-web, uk-2002, twitter7], ranks: 1024}
    test: {measure: ratio, workloads: embedding, of: {form: paper, ranks: 512}, over: {form: paper, ranks: 1024}}
  - source: *source
    hardware: *hardware
    statement: PyTorch-BigGraph and DistGER stall at 32 nodes.
    expect: at-most
    within: 0.25
    setting: PyTorch-BigGraph's time on 32 nodes over that on 64
    needs: 64 nodes, and the paper suite
    suite: paper
    test: {measure: ratio, workloads: embedding, of: {system: pbg, ranks: 32}, over: {system: pbg, ranks: 64}}

  # Mohoney et al., "Marius", OSDI 2021, with the figures of Venkataraman's lecture on it (CS 744, 2024).
  - source: Marius
    statement: BETA minimises the swaps of partitions.
    expect: at-least
    within: 0.001
    setting: Swaps of the best of Hilbert, row by row and random, each with the best eviction, over BETA's
    test: {measure: against-orderings, workloads: kge}
  - source: Marius
    statement: The pipeline keeps the device busier than a synchronous look-up for each batch does.
    by: 1.05
    hardware: one GPU
    setting: A core as the device; DGL-KE's scheme in our engine
    test:
      measure: ratio
      workloads: kge
      quantity: busy_compute
      of: {system: outofcore, workers: 1, partitions: 1}
      over: {system: sync-lookup, workers: 1}
  - source: Marius
    statement: Prefetching keeps the device busier than synchronous swapping does.
    by: 1.05
    hardware: one GPU
    setting: A core as the device; PyTorch-BigGraph's scheme in our engine
    test:
      measure: ratio
      workloads: kge
      quantity: busy_compute
      of: {system: outofcore, workers: 1, partitions: 32, buffer: 8}
      over: {system: sync-swap, workers: 1, partitions: 32, buffer: 8}
  - source: Marius
    statement: Bounded staleness costs no accuracy.
    expect: at-least
    within: 0.02
    setting: MRR with a bound of 4, over that with none stale
    test:
      measure: ratio
      workloads: kge
      quantity: mrr
      of: &stale {form: paper, partitions: 1, staleness: 4}
      over: {form: paper, staleness: 0}
  - source: Marius
    statement: Training out of core is as accurate as training in memory.
    expect: at-least
    within: 0.02
    setting: MRR with 8 of 32 partitions in memory, over that with all
    test:
      measure: ratio
      workloads: kge
      quantity: mrr
      of: {system: outofcore, form: paper, partitions: 32, buffer: 8}
      over: *stale
  - source: Marius
    statement: An epoch is faster than PyTorch-BigGraph's.
    hardware: one GPU
    published: 4.2
    setting: Our engine on CPU cores, with half of the table in memory for both, and both above a trivial MRR
    needs: PyTorch-BigGraph, and a graph larger than the cache on which both learn
    test:
      measure: ratio
      workloads: kge
      of: {system: pbg, partitions: 4}
      over: {system: outofcore, form: paper, partitions: 16, buffer: 7}
  - source: Marius
    statement: An epoch on one GPU is the cheapest, ahead of DGL-KE and PyTorch-BigGraph on any number of GPUs.
    hardware: 1 to 8 GPUs
    published: 2.9
    needs: eight GPUs, and both rivals on them

  # Aatish, "ArrayFire Graph: Dynamic Graph Library for GPUs". Our copy of the talk's plots has no figures.
  - source: ArrayFire Graph
    hardware: &gpu a GPU
    statement: Inserting a batch is faster than rebuilding a CSR.
    setting: On the CPU, against merging the batch into a new SciPy CSR
    test: {measure: against-rebuilding, workloads: stream, of: {pattern: insert, queries: 0}}
  - source: ArrayFire Graph
    hardware: *gpu
    statement: Deleting a batch is faster than rebuilding a CSR.
    setting: On the CPU, against merging the batch out of a new SciPy CSR
    test: {measure: against-rebuilding, workloads: stream, of: {pattern: delete, queries: 0}}
  - source: ArrayFire Graph
    hardware: *gpu
    statement: Updating edges that exist is fast.
    needs: a figure to hold it against. The talk gives none, and `stream` has no batch of updates alone
  - source: ArrayFire Graph
    hardware: *gpu
    statement: Static algorithms carry over, and BFS stays fast on the dynamic structure.
    expect: at-most
    within: 0.5
    setting: On the CPU, time in place over that of the fastest static system; fast is within 1.5×
    test:
      measure: ratio
      workloads: bfs
      of: &whole {system: dynamic, device: cpu, resident: null}
      over: &static {system: [pregel, gap, graphblas, scipy], device: cpu}
  - source: ArrayFire Graph
    hardware: a Tesla P100
    statement: SSSP on the dynamic structure competes with nvGraph, a static library.
    expect: at-most
    within: 0.5
    setting: On the CPU, with the fastest static system in nvGraph's place; competing is within 1.5×
    test: {measure: ratio, workloads: sssp, of: *whole, over: *static}
  - source: ArrayFire Graph
    hardware: &k40 a Tesla K40
    statement: Insertion works out of core.
    expect: below
    by: 1.25
    setting: &capped A valid answer under each cap, in clearly less private memory than with none
    test: {measure: over-uncapped, workloads: stream, quantity: private_bytes}
  - source: ArrayFire Graph
    hardware: *k40
    statement: BFS works out of core.
    expect: below
    by: 1.25
    setting: *capped
    test: {measure: over-uncapped, workloads: bfs, quantity: private_bytes}
