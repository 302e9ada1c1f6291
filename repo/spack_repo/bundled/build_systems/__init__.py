"""Base classes for recipes: how each kind of project is configured, built and installed."""
