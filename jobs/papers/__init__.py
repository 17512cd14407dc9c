"""The experiments of Peters (2008) and of Hernández-Lobato et al. (2011). See docs/papers.md."""
