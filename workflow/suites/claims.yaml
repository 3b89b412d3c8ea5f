title: The published claims
description: >-
  The runs that decide each claim, as far as one machine can. Rivals that are separate installs are marked
  unavailable where they are absent; `edgemark doctor` says how to get them.
fresh: true
include: parts/claims-*.yaml
