"""The general model: a window's features at each time scale, and the network that reads them."""
