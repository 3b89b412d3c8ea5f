"""From a name, a generator spec or a path to a store."""
