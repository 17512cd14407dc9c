"""`compare`: whether two conditions in a folder of results differ."""
