"""A module for each kind of export, with a function `export(order) -> Receipt`."""
