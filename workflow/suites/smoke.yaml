title: Smoke test
description: Every workload on small built-in data. It shows that all works; its times mean little.
claims: published
include: parts/smoke-*.yaml
