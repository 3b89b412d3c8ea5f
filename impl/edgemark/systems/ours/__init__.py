"""Our engines, each through its door."""
