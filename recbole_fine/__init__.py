"""Review-driven recommenders for RecBole."""
