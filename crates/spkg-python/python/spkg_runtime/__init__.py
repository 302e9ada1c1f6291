"""The lowest layer: the line to Rust, and what a worker knows of its host and repositories."""
