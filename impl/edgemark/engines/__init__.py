"""Our own solvers. Each works as a library, and none imports another."""
