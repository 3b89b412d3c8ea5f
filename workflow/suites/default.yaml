title: Graph analytics on one machine
description: >-
  Our engines beside the libraries, on generated graphs, two real networks and sets of vectors,
  and then on more and more ranks.
include: parts/default-*.yaml
