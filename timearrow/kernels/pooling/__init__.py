"""Adding windows' sums into the time blocks of their series."""
