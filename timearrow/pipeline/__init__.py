"""A run from start to end: plan the work, hand it to Dask and record what comes back."""
