"""Metrics, Pareto fronts, tables, plots, and failure and security estimates."""
