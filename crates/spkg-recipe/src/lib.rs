//! What recipes declare, the index of them, and the Python worker that runs them.
