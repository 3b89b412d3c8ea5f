# Public datasets by name. `counts` are checked on import:
#   vertices, entries, edges, edge_types, classes, dimensions   as `edgemark info` counts them
#   nonzeros   as SuiteSparse counts them: both triangles of a symmetric matrix, with stored zeros
# Those of the large datasets are their publishers'. No checksum is listed: a fingerprint is recorded on first download.

credits:
  - &snap SNAP (Leskovec and Krevl)
  - &suitesparse SuiteSparse Matrix Collection (Davis and Hu)
  - &dimacs 10th DIMACS Implementation Challenge (Bader, Meyerhenke, Sanders and Wagner)
  - &law Laboratory for Web Algorithmics (Boldi, Vigna and others), in the SuiteSparse Matrix Collection
  - &linqs LINQS (Sen et al.; Namata et al.), as converted for Force2Vec
  - &social Tang and Liu (2009), as used for DeepWalk
  - &mnist LeCun, Cortes and Burges
  - &bigann ANN_SIFT1B (Jégou, Tavenard, Douze and Amsaleg), as packed for the Big ANN benchmarks
  - &ldbc LDBC Graphalytics

datasets:
  ca-GrQc:
    about: Co-authors in arXiv's general relativity section
    url: https://snap.stanford.edu/data/ca-GrQc.txt.gz
    credit: *snap
    directed: false
    counts: {vertices: 5242, edges: 14484}
  email-Enron:
    about: Who exchanged email at Enron
    url: https://snap.stanford.edu/data/email-Enron.txt.gz
    credit: *snap
    directed: false
    counts: {vertices: 36692, edges: 183831}
  wiki-Vote:
    about: Votes on Wikipedia's administrators
    url: https://snap.stanford.edu/data/wiki-Vote.txt.gz
    credit: *snap
    directed: true
    counts: {vertices: 7115, edges: 103689}
  email-Eu-core:
    about: Email within a European research institution
    url: https://snap.stanford.edu/data/email-Eu-core.txt.gz
    credit: *snap
    directed: true
    counts: {vertices: 1005, edges: 24929}
  CollegeMsg:
    about: Timestamped messages in a university's social network
    url: https://snap.stanford.edu/data/CollegeMsg.txt.gz
    credit: *snap
    directed: true
    columns: [source, target, time]
    counts: {vertices: 1899, edges: 20296}
  soc-sign-bitcoinotc:
    about: Signed, timestamped trust ratings among Bitcoin traders
    url: https://snap.stanford.edu/data/soc-sign-bitcoinotc.csv.gz
    credit: *snap
    directed: true
    columns: [source, target, weight, time]
    counts: {vertices: 5881, edges: 35592}
  bcsstk13:
    about: A stiffness matrix, with negative values
    url: https://sparse.tamu.edu/MM/HB/bcsstk13.tar.gz
    credit: *suitesparse
    directed: false
    counts: {vertices: 2003, edges: 40940}
  zenios:
    about: An air traffic model, mostly stored zeros
    url: https://sparse.tamu.edu/MM/HB/zenios.tar.gz
    credit: *suitesparse
    directed: false
    counts: {vertices: 2873, edges: 12159}
  jagmesh7:
    about: A finite element mesh
    url: https://sparse.tamu.edu/MM/HB/jagmesh7.tar.gz
    credit: *suitesparse
    directed: false
    counts: {vertices: 1138, edges: 3156}
  west0067:
    about: A chemical process model
    url: https://sparse.tamu.edu/MM/HB/west0067.tar.gz
    credit: *suitesparse
    directed: true
    counts: {vertices: 67, edges: 292}
  cryg2500:
    about: A crystal growth model
    url: https://sparse.tamu.edu/MM/Bai/cryg2500.tar.gz
    credit: *suitesparse
    directed: true
    counts: {vertices: 2500, edges: 9849}
  lp_afiro:
    about: A linear program's rectangular matrix, as a bipartite graph
    url: https://sparse.tamu.edu/MM/LPnetlib/lp_afiro.tar.gz
    credit: *suitesparse
    directed: false
    counts: {vertices: 78, edges: 102}
  karate:
    about: Zachary's karate club
    url: https://sparse.tamu.edu/MM/Newman/karate.tar.gz
    credit: *suitesparse
    directed: false
    counts: {vertices: 34, edges: 78}
  wing:
    about: A three-dimensional mesh from Walshaw's archive
    url: https://sites.cc.gatech.edu/dimacs10/archive/data/walshaw/wing.graph.bz2
    credit: *dimacs
    directed: false
    counts: {vertices: 62032, edges: 121544}
  fe_4elt2:
    about: A two-dimensional mesh from Walshaw's archive
    url: https://sites.cc.gatech.edu/dimacs10/archive/data/walshaw/fe_4elt2.graph.bz2
    credit: *dimacs
    directed: false
    counts: {vertices: 11143, edges: 32818}
  astro-ph:
    about: Newman's co-authors in astrophysics
    url: https://sites.cc.gatech.edu/dimacs10/archive/data/clustering/astro-ph.graph.bz2
    credit: *dimacs
    directed: false
    counts: {vertices: 16706, edges: 121251}
  hep-th:
    about: Newman's co-authors in high-energy theory
    url: https://sites.cc.gatech.edu/dimacs10/archive/data/clustering/hep-th.graph.bz2
    credit: *dimacs
    directed: false
    counts: {vertices: 8361, edges: 15751}
  PGPgiantcompo:
    about: The web of trust of PGP users (Boguñá et al.)
    url: https://sites.cc.gatech.edu/dimacs10/archive/data/clustering/PGPgiantcompo.graph.bz2
    credit: *dimacs
    directed: false
    counts: {vertices: 10680, edges: 24316}
  power:
    about: The power grid of the western United States (Watts and Strogatz)
    url: https://sites.cc.gatech.edu/dimacs10/archive/data/clustering/power.graph.bz2
    credit: *dimacs
    directed: false
    counts: {vertices: 4941, edges: 6594}
  lesmis:
    about: Characters who meet in Les Misérables (Knuth), weighted
    url: https://sites.cc.gatech.edu/dimacs10/archive/data/clustering/lesmis.graph.bz2
    credit: *dimacs
    directed: false
    counts: {vertices: 77, edges: 254}
  foodweb-baydry:
    about: Florida Bay's food web in the dry season, weighted
    url: http://konect.cc/files/download.tsv.foodweb-baydry.tar.bz2
    credit: KONECT (Kunegis)
    unpacked: out.foodweb-baydry
    directed: true
    counts: {vertices: 128, edges: 2137}

  # Labelled graphs
  cora:
    about: Citations among machine learning papers, by topic
    url: https://raw.githubusercontent.com/HipGraph/Force2Vec/125899c9469c6574050e6f223e229aa11545d0f0/datasets/input/cora.mtx
    credit: *linqs
    labels: https://raw.githubusercontent.com/HipGraph/Force2Vec/125899c9469c6574050e6f223e229aa11545d0f0/datasets/input/cora.nodes.labels
    directed: false
    counts: {vertices: 2708, edges: 5278, classes: 7}
  citeseer:
    about: Citations among computer science papers, by topic
    url: https://raw.githubusercontent.com/HipGraph/Force2Vec/125899c9469c6574050e6f223e229aa11545d0f0/datasets/input/citeseer.mtx
    credit: *linqs
    labels: https://raw.githubusercontent.com/HipGraph/Force2Vec/125899c9469c6574050e6f223e229aa11545d0f0/datasets/input/citeseer.nodes.labels
    directed: false
    counts: {vertices: 3327, edges: 4552, classes: 6}
  pubmed:
    about: Citations among papers on diabetes, by type
    url: https://raw.githubusercontent.com/HipGraph/Force2Vec/125899c9469c6574050e6f223e229aa11545d0f0/datasets/input/pubmed.mtx
    credit: *linqs
    labels: https://raw.githubusercontent.com/HipGraph/Force2Vec/125899c9469c6574050e6f223e229aa11545d0f0/datasets/input/pubmed.nodes.labels
    directed: false
    counts: {vertices: 19717, edges: 44324, classes: 3}
  blogcatalog:
    about: Friendships among bloggers, labelled by their interests
    url: https://raw.githubusercontent.com/phanein/deepwalk/6e6dff245e4692e9bea47e9017c1034e51afbf29/example_graphs/blogcatalog.mat
    credit: *social
    directed: false
    counts: {vertices: 10312, edges: 333983, classes: 39}
  flickr:
    about: Contacts on Flickr, labelled by interest groups
    url: http://leitang.net/code/social-dimension/data/flickr.mat
    credit: *social
    directed: false
    counts: {vertices: 80513, edges: 5899882, classes: 195}
  youtube:
    about: Friendships on YouTube, labelled by groups
    url: http://leitang.net/code/social-dimension/data/youtube.mat
    credit: *social
    directed: false
    counts: {vertices: 1138499, edges: 2990443, classes: 47}
  com-Amazon:
    about: Products bought together, labelled by the 5,000 best communities
    url: https://snap.stanford.edu/data/bigdata/communities/com-amazon.ungraph.txt.gz
    credit: *snap
    labels: https://snap.stanford.edu/data/bigdata/communities/com-amazon.top5000.cmty.txt.gz
    directed: false
    counts: {vertices: 334863, edges: 925872}
  com-Orkut:
    about: Friendships on Orkut, labelled by the 5,000 best communities
    url: https://snap.stanford.edu/data/bigdata/communities/com-orkut.ungraph.txt.gz
    credit: *snap
    labels: https://snap.stanford.edu/data/bigdata/communities/com-orkut.top5000.cmty.txt.gz
    directed: false
    counts: {vertices: 3072441, edges: 117185083}

  # Large graphs
  cnr-2000:
    about: A crawl of Italy's National Research Council
    url: https://sparse.tamu.edu/MM/LAW/cnr-2000.tar.gz
    credit: *law
    directed: true
    counts: {vertices: 325557, nonzeros: 3216152}
  ego-Twitter:
    about: Followers in Twitter's ego networks (McAuley and Leskovec)
    url: https://snap.stanford.edu/data/twitter_combined.txt.gz
    credit: *snap
    directed: true
    counts: {vertices: 81306, edges: 1768135}
  USA-road-d.NY:
    about: Roads of New York City, with their lengths
    url: http://www.diag.uniroma1.it/challenge9/data/USA-road-d/USA-road-d.NY.gr.gz
    credit: 9th DIMACS Implementation Challenge, from TIGER/Line
    directed: false
    counts: {vertices: 264346, edges: 365050}
  FLA:
    about: Roads of Florida
    url: https://raw.githubusercontent.com/ben-strasser/road-graphs-pace16/d65496ca1e6a99e3fb782af04ef706b7f39ce876/FLA.gr.xz
    credit: 9th DIMACS Implementation Challenge, as converted by Strasser for PACE 2016
    directed: false
    counts: {vertices: 1070376, edges: 1343951}
  in-2004:
    about: A crawl of the .in domain
    url: https://sparse.tamu.edu/MM/LAW/in-2004.tar.gz
    credit: *law
    directed: true
    counts: {vertices: 1382908, nonzeros: 16917053}
  eu-2005:
    about: A crawl of the .eu domain
    url: https://sparse.tamu.edu/MM/LAW/eu-2005.tar.gz
    credit: *law
    directed: true
    counts: {vertices: 862664, nonzeros: 19235140}
  uk-2002:
    about: A crawl of the .uk domain
    url: https://sparse.tamu.edu/MM/LAW/uk-2002.tar.gz
    credit: *law
    directed: true
    counts: {vertices: 18520486, nonzeros: 298113762}
  arabic-2005:
    about: A crawl of sites in Arabic
    url: https://sparse.tamu.edu/MM/LAW/arabic-2005.tar.gz
    credit: *law
    directed: true
    counts: {vertices: 22744080, nonzeros: 639999458}
  it-2004:
    about: A crawl of the .it domain
    url: https://sparse.tamu.edu/MM/LAW/it-2004.tar.gz
    credit: *law
    directed: true
    counts: {vertices: 41291594, nonzeros: 1150725436}
  GAP-web:
    about: The GAP benchmark's crawl of the .sk domain, with random weights
    url: https://sparse.tamu.edu/MM/GAP/GAP-web.tar.gz
    credit: *law
    directed: true
    counts: {vertices: 50636151, nonzeros: 1930292948}
  twitter7:
    about: Followers on Twitter
    url: https://sparse.tamu.edu/MM/SNAP/twitter7.tar.gz
    credit: *suitesparse
    directed: true
    counts: {vertices: 41652230, nonzeros: 1468365182}
  soc-LiveJournal1:
    about: Friends on LiveJournal
    url: https://sparse.tamu.edu/MM/SNAP/soc-LiveJournal1.tar.gz
    credit: *suitesparse
    directed: true
    counts: {vertices: 4847571, nonzeros: 68993773}
  cage15:
    about: A model of DNA electrophoresis
    url: https://sparse.tamu.edu/MM/vanHeukelum/cage15.tar.gz
    credit: *suitesparse
    directed: true
    counts: {vertices: 5154859, nonzeros: 99199551}
  ldoor:
    about: A structural model of a large door
    url: https://sparse.tamu.edu/MM/GHS_psdef/ldoor.tar.gz
    credit: *suitesparse
    directed: false
    counts: {vertices: 952203, nonzeros: 46522475}
  kron_g500-logn21:
    about: A Graph500 Kronecker graph
    url: https://sparse.tamu.edu/MM/DIMACS10/kron_g500-logn21.tar.gz
    credit: *suitesparse
    directed: false
    counts: {vertices: 2097152, nonzeros: 182082942}
  coPapersDBLP:
    about: Papers in DBLP that share an author
    url: https://sparse.tamu.edu/MM/DIMACS10/coPapersDBLP.tar.gz
    credit: *suitesparse
    directed: false
    counts: {vertices: 540486, nonzeros: 30491458}
  road_central:
    about: Roads of the central United States
    url: https://sparse.tamu.edu/MM/DIMACS10/road_central.tar.gz
    credit: *suitesparse
    directed: false
    counts: {vertices: 14081816, nonzeros: 33866826}
  road_usa:
    about: Roads of the United States
    url: https://sparse.tamu.edu/MM/DIMACS10/road_usa.tar.gz
    credit: *suitesparse
    directed: false
    counts: {vertices: 23947347, nonzeros: 57708624}

  # Knowledge graphs, with their splits
  umls:
    about: Biomedical concepts
    url: https://raw.githubusercontent.com/TimDettmers/ConvE/f3c0eb286025410fa5b4c04696c918264163d0ca/umls.tar.gz
    credit: UMLS, as packed for ConvE (Dettmers et al.)
    directed: true
    counts: {vertices: 135, entries: 6529, edge_types: 46}
  WN18RR:
    about: Relations in WordNet
    url: https://raw.githubusercontent.com/TimDettmers/ConvE/f3c0eb286025410fa5b4c04696c918264163d0ca/WN18RR.tar.gz
    credit: Dettmers et al.
    directed: true
    counts: {vertices: 40943, entries: 93003, edge_types: 11}
  FB15k-237:
    about: A subset of Freebase
    url: https://raw.githubusercontent.com/TimDettmers/ConvE/f3c0eb286025410fa5b4c04696c918264163d0ca/FB15k-237.tar.gz
    credit: Toutanova and Chen, as packed for ConvE
    directed: true
    counts: {vertices: 14541, entries: 310116, edge_types: 237}
  Freebase86m:
    about: All of Freebase
    url: https://data.dgl.ai/dataset/Freebase.zip
    credit: As packed for DGL-KE (Zheng et al.)
    directed: true
    columns: [source, target, type]
    counts: {vertices: 86054151, entries: 338586276, edge_types: 14824}

  # Vectors
  MNIST:
    about: The training images of handwritten digits, labelled
    url: https://ossci-datasets.s3.amazonaws.com/mnist/train-images-idx3-ubyte.gz
    credit: *mnist
    labels: https://ossci-datasets.s3.amazonaws.com/mnist/train-labels-idx1-ubyte.gz
    counts: {vertices: 60000, dimensions: 784, classes: 10}
  BIGANN:
    about: The first million of a billion SIFT descriptors
    url: https://dl.fbaipublicfiles.com/billion-scale-ann-benchmarks/bigann/base.1B.u8bin
    credit: *bigann
    first_bytes: 128000008
    counts: {vertices: 1000000, dimensions: 128}
  BIGANN-10M:
    about: The first ten million of a billion SIFT descriptors
    url: https://dl.fbaipublicfiles.com/billion-scale-ann-benchmarks/bigann/base.1B.u8bin
    credit: *bigann
    first_bytes: 1280000008
    counts: {vertices: 10000000, dimensions: 128}
  BIGANN-100M:
    about: The first hundred million of a billion SIFT descriptors
    url: https://dl.fbaipublicfiles.com/billion-scale-ann-benchmarks/bigann/base.1B.u8bin
    credit: *bigann
    first_bytes: 12800000008
    counts: {vertices: 100000000, dimensions: 128}

  # Extracts with no public address, for mirrors that have them
  mnist5k:
    about: 5,000 labelled images of MNIST (mirror only)
    url: mnist5k-images-idx3-ubyte.gz
    credit: *mnist
    labels: mnist5k-labels-idx1-ubyte.gz
    counts: {vertices: 5000, dimensions: 784, classes: 10}
  rome99-one-way:
    about: A filtered copy of Rome's road network (mirror only)
    url: rome99-one-way.gr
    credit: 9th DIMACS Implementation Challenge
    directed: true
    counts: {vertices: 3353, edges: 4444}
  example-directed:
    about: A graph with published answers (mirror only)
    url: example-directed.e
    credit: *ldbc
    beside: [example-directed.v]
    directed: true
    counts: {vertices: 10, edges: 17}
  example-undirected:
    about: A graph with published answers (mirror only)
    url: example-undirected.e
    credit: *ldbc
    beside: [example-undirected.v]
    directed: false
    counts: {vertices: 9, edges: 12}
