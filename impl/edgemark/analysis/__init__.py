"""Statistics and verdicts, as pure functions of a result set."""
