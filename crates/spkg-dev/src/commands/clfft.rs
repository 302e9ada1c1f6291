//! Builds clFFT from its real sources with the bundled recipe, and computes with it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::isolated::{Isolated, output};

const PROGRAM: &str = include_str!("clfft.c");

/// Build clFFT from an archive, and check a transform on the machine's OpenCL
///
/// Needs Debian's cmake, g++, libboost-program-options-dev, ocl-icd-opencl-dev and pocl-opencl-icd.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The spkg executable
    spkg: PathBuf,
    /// The sources of clFFT 2.12.2, as a .tar.gz
    archive: PathBuf,
    /// The SHA-256 of that archive, which may be a distribution's repack
    sha256: String,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let spkg = Isolated::new(&args.spkg, |home| site(home, &args))?;
    ensure!(
        spkg.command()
            .args(["install", "clfft"])
            .status()?
            .success(),
        "the build failed"
    );
    let prefix = PathBuf::from(output(spkg.command().args(["location", "-i", "clfft"]))?.trim());
    ensure!(
        prefix.join("bin/clFFT-client").exists(),
        "the client was not installed"
    );

    let [source, program] = ["fft.c", "fft"].map(|name| spkg.home().join(name));
    fs_err::write(&source, PROGRAM)?;
    let [headers, libraries] =
        ["include", "lib64"].map(|folder| prefix.join(folder).display().to_string());
    let folders = [
        format!("-I{headers}"),
        format!("-L{libraries}"),
        format!("-Wl,-rpath,{libraries}"),
    ];
    let mut compile = Command::new("cc");
    compile.arg(source).arg("-o").arg(&program).args(folders);
    output(compile.args(["-lclFFT", "-lOpenCL", "-lm"]))?;
    print!(
        "{}",
        output(Command::new(program).env("POCL_CACHE_DIR", spkg.home()))?
    );
    Ok(())
}

/// An overlay that changes only where the sources come from, and Debian's Boost and OpenCL.
fn site(home: &Path, args: &Args) -> Result<Value> {
    let overlay = home.join("spack_repo/local");
    fs_err::create_dir_all(overlay.join("packages/clfft"))?;
    fs_err::write(
        overlay.join("repo.yaml"),
        "repo:\n  namespace: local\n  api: v2.2\n",
    )?;
    let url = json!(format!(
        "file://{}",
        fs_err::canonicalize(&args.archive)?.display()
    ));
    let recipe = format!(
        "from spack.package import *\n\
         from spack_repo.bundled.packages.clfft.package import Clfft as Bundled\n\
         class Clfft(Bundled):\n    version('2.12.2', url={url}, sha256={})\n",
        json!(args.sha256)
    );
    fs_err::write(overlay.join("packages/clfft/package.py"), recipe)?;
    let system =
        |spec| json!({ "buildable": false, "externals": [{ "spec": spec, "prefix": "/usr" }] });
    Ok(json!({
        "repos": { "local": overlay },
        "packages": { "boost": system("boost@1.74.0"), "pocl": system("pocl@3.1") },
    }))
}
