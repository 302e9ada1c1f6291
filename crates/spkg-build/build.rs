//! Compiles the compiler wrapper, which the library embeds.
//!
//! The wrapper runs once per compiler call and stays in a store for good, so it is a small program
//! of its own, always optimised. Cargo cannot yet make one crate depend on another's executable.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=wrapper");
    // Linked statically it starts faster and runs on nodes with an older C library, but several
    // distributions do not install the static C library with the compiler.
    let static_linking = ["-Ctarget-feature=+crt-static", "-Crelocation-model=static"];
    if rustc()?.args(static_linking).status()?.success() || rustc()?.status()?.success() {
        return Ok(());
    }
    Err("the compiler wrapper did not compile".into())
}

fn rustc() -> Result<Command, env::VarError> {
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc
        .args(["wrapper/main.rs", "--crate-name=cc", "--edition=2024"])
        .args(["-Copt-level=s", "-Cpanic=abort", "-Cstrip=symbols"])
        .args(["--target", &env::var("TARGET")?, "-o"])
        .arg(PathBuf::from(env::var("OUT_DIR")?).join("cc"));
    // This only makes the file smaller, and takes longer than all the rest.
    if env::var("PROFILE")? == "release" {
        rustc.arg("-Clto");
    }
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    Ok(rustc)
}
