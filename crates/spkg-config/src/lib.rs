//! YAML scopes merged into typed settings that remember file and line.
