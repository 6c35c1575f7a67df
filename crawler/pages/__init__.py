"""A response in, a Page out."""
