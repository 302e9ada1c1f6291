//! The concretizer: from a request to the best graph, or to the reason there is none.
