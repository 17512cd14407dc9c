"""Number types and arithmetic that compile to vector instructions. Other kernels build on these."""
