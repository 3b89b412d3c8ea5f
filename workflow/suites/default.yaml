title: Graph systems on one machine
description: >-
  Our engines beside the libraries in analytics, matching and embedding, on generated data and three real networks,
  and then on more and more ranks. It is a short tour: the suites real and speed have the strongest rivals.
claims: published
include: parts/default-*.yaml
