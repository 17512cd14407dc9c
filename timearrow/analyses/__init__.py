"""The statistics, on windows held in memory. Nothing here knows files or Dask.

Each analysis is a package. base.py says what one provides, and registry.py lists them.
"""
