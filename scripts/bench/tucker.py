"""The peers of the Tucker cases."""
