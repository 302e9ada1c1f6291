//! Scenarios, an independent checker, conformance runs and benchmarks for the concretizer.
