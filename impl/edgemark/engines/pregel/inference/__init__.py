"""What the engine works out about a program that its author did not declare."""
