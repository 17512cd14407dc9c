"""From files and objects to series in time order, all behind `source.Source`.

On the driver, `inputs` lists what the user names, through `search`. On a worker, `readers` tells
each input's format through `formats`, opens it with a reader from `recordings`, `arrays` or
`tables`, and adds what `study` knows of it. What cannot be read by range is copied by `staging`.
"""
