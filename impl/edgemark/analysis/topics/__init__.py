"""What only the workloads of one topic have, with the measures that read it."""
