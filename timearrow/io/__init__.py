"""From files and objects to series in time order, all behind `source.Source`."""
