"""From the names and objects that the user gives to files and their side files."""
