"""The output folder. Nothing here knows Dask's schedulers or how a window is scored."""
