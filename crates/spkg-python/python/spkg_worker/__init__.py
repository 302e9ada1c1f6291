"""The process in which spkg runs recipe code. Rust starts it and sends it jobs."""
