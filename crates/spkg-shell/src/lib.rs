//! Changes to environment variables, and their spelling in each shell.
