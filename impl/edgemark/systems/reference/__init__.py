"""Our stand-ins for other people's methods, ablations and controls."""
