"""Group statistics on a folder of results: `compare`, and the tidy table of a study."""
