"""Run, compare, tune and report."""
