title: Speed against the targets
description: >-
  Each system at its best settings, in alternating rounds of one sitting. Run it on a quiet machine.
fresh: true
claims: published
include: parts/speed-*.yaml
