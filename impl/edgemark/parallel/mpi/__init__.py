"""Ranks, and the messages between them."""
