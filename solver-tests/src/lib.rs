//! A checker of solutions and small repositories to solve, for testing the concretizer.
