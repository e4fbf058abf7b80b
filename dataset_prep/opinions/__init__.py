"""Opinions on attributes, mined from review text."""
