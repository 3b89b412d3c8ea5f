"""Cost models: what each rank of an engine would compute and send at any rank count, with no rank launched.

Each gives the workload and system that it `MODELS`, whether it `covers` a run's settings, and its `costs`.
"""
