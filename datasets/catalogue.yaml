# Public datasets by name. `vertices` and `edges` are what `edgemark info` must count: loops are dropped,
# parallel edges are merged, and an undirected edge counts once.

credits:
  - &snap SNAP (Leskovec and Krevl)
  - &suitesparse SuiteSparse Matrix Collection (Davis and Hu)
  - &dimacs 10th DIMACS Implementation Challenge (Bader, Meyerhenke, Sanders and Wagner)

datasets:
  ca-GrQc:
    about: Co-authors in arXiv's general relativity section
    url: https://snap.stanford.edu/data/ca-GrQc.txt.gz
    credit: *snap
    directed: false
    vertices: 5242
    edges: 14484
  email-Enron:
    about: Who exchanged email at Enron
    url: https://snap.stanford.edu/data/email-Enron.txt.gz
    credit: *snap
    directed: false
    vertices: 36692
    edges: 183831
  wiki-Vote:
    about: Votes on Wikipedia's administrators
    url: https://snap.stanford.edu/data/wiki-Vote.txt.gz
    credit: *snap
    directed: true
    vertices: 7115
    edges: 103689
  email-Eu-core:
    about: Email within a European research institution
    url: https://snap.stanford.edu/data/email-Eu-core.txt.gz
    credit: *snap
    directed: true
    vertices: 1005
    edges: 24929
  CollegeMsg:
    about: Timestamped messages in a university's social network
    url: https://snap.stanford.edu/data/CollegeMsg.txt.gz
    credit: *snap
    directed: true
    columns: [source, target, time]
    vertices: 1899
    edges: 20296
  soc-sign-bitcoinotc:
    about: Signed, timestamped trust ratings among Bitcoin traders
    url: https://snap.stanford.edu/data/soc-sign-bitcoinotc.csv.gz
    credit: *snap
    directed: true
    columns: [source, target, weight, time]
    vertices: 5881
    edges: 35592
  bcsstk13:
    about: A stiffness matrix, with negative values
    url: https://sparse.tamu.edu/MM/HB/bcsstk13.tar.gz
    credit: *suitesparse
    directed: false
    vertices: 2003
    edges: 40940
  zenios:
    about: An air traffic model, mostly stored zeros
    url: https://sparse.tamu.edu/MM/HB/zenios.tar.gz
    credit: *suitesparse
    directed: false
    vertices: 2873
    edges: 12159
  jagmesh7:
    about: A finite element mesh
    url: https://sparse.tamu.edu/MM/HB/jagmesh7.tar.gz
    credit: *suitesparse
    directed: false
    vertices: 1138
    edges: 3156
  west0067:
    about: A chemical process model
    url: https://sparse.tamu.edu/MM/HB/west0067.tar.gz
    credit: *suitesparse
    directed: true
    vertices: 67
    edges: 292
  cryg2500:
    about: A crystal growth model
    url: https://sparse.tamu.edu/MM/Bai/cryg2500.tar.gz
    credit: *suitesparse
    directed: true
    vertices: 2500
    edges: 9849
  lp_afiro:
    about: A linear program's rectangular matrix, as a bipartite graph
    url: https://sparse.tamu.edu/MM/LPnetlib/lp_afiro.tar.gz
    credit: *suitesparse
    directed: false
    vertices: 78
    edges: 102
  karate:
    about: Zachary's karate club
    url: https://sparse.tamu.edu/MM/Newman/karate.tar.gz
    credit: *suitesparse
    directed: false
    vertices: 34
    edges: 78
  wing:
    about: A three-dimensional mesh from Walshaw's archive
    url: https://sites.cc.gatech.edu/dimacs10/archive/data/walshaw/wing.graph.bz2
    credit: *dimacs
    directed: false
    vertices: 62032
    edges: 121544
