"""All that knows RecBole's internals."""
