"""`report.html`: a run on one self-contained page, fit to be shared."""
