"""The peers of the NMF cases."""
