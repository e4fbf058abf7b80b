"""FineRec (Zhang et al., SIGIR 2024)."""
