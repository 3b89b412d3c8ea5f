"""The vertex programs that come with the engine."""
