//! Plans builds and runs them in parallel.
