"""Figures of splitbox's outputs, and benchmarks beside its peers."""
