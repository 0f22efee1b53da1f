"""Benchmarks beside peers, and helpers for splitbox's files."""
