"""Statistics of windows held in memory. Nothing here knows files or Dask."""
