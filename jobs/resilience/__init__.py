"""Checks that a run survives faults and scale. The tests run the same checks at a small size."""
