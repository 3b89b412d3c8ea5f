"""From a suite file to its run specs."""
