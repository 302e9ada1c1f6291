//! Makes Cargo notice Python files that are added or removed, which `include_dir!` cannot.

fn main() {
    println!("cargo::rerun-if-changed=python");
}
