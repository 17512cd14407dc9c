"""Tables: their cells, their layout and their time order."""
