"""Finds search forms, and the queries that surface what lies behind them."""
