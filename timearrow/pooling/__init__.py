"""From scored windows to the rows of series, conditions and inputs. It knows no files and no Dask.

A worker turns each batch of windows into a summary: final rows for whatever the batch holds whole,
and sums for the rest. The same code combines summaries on the worker and then on the driver.
"""
