"""The HSIC statistic, its bandwidth and its moments under independence."""
