"""Where jobs run: in this process, or on the workers of a Dask cluster."""
