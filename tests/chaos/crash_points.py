"""The crash points, and the program that has them."""
