//! Versions, variants, targets, the spec grammar, concrete graphs and their hashes.
