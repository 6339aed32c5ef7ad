"""Turn submissions into results, here or on Dask."""
