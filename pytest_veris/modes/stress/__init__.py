"""Stress testing: generate inputs until a solution fails, make that input small, and keep it as a case."""
