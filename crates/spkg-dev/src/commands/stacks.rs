//! Concretizes the stacks that spack-packages builds in its CI.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use spkg_fetch::Algorithm;

// Each host has an index of its own, so there are as few as the stacks allow.
const X86: &str = "ubuntu24.04-x86_64_v3";
const ARM: &str = "ubuntu24.04-neoverse_v1";

const UBUNTU_20: &[&str] = &["gcc@11.1.0"];
const UBUNTU_22: &[&str] = &["gcc@11.4.0"];
const UBUNTU_24: &[&str] = &["gcc@13.3.0"];
const WITH_CLANG: &[&str] = &["gcc@13.3.0", "llvm@18.1.3"];

/// Each Linux stack, with a machine that can run it, and compilers like those that it names or finds.
#[rustfmt::skip]
const STACKS: [(&str, &str, &[&str]); 20] = [
    ("aws-pcluster-neoverse_v1", ARM, &["gcc@7.3.1"]),
    ("aws-pcluster-x86_64_v4", "ubuntu24.04-x86_64_v4", &["gcc@7.3.1"]),
    ("bootstrap-x86_64-linux-gnu", X86, UBUNTU_24),
    ("build_systems", X86, UBUNTU_24),
    ("data-vis-sdk", X86, UBUNTU_20),
    ("developer-tools-aarch64-linux-gnu", ARM, UBUNTU_24),
    ("developer-tools-x86_64_v3-linux-gnu", X86, &["gcc@10.2.1"]),
    ("e4s", X86, UBUNTU_22),
    ("e4s-cray-rhel", "rhel8-x86_64_v3", &["gcc@8.5.0", "cce@20.0.0"]),
    ("e4s-cray-sles", "sle_hpc15-zen4", &["gcc@10.3.0"]),
    ("e4s-neoverse-v2", "ubuntu22.04-neoverse_v2", UBUNTU_22),
    ("e4s-oneapi", X86, &["gcc@13.3.0", "intel-oneapi-compilers@2025.3.1"]),
    ("e4s-rocm-external", X86, &["gcc@13.3.0", "llvm-amdgpu@7.2.3"]),
    ("hep", X86, UBUNTU_24),
    ("ml-linux-aarch64", ARM, WITH_CLANG),
    ("ml-linux-x86_64", X86, WITH_CLANG),
    ("radiuss", X86, UBUNTU_24),
    ("radiuss-aarch64", ARM, UBUNTU_24),
    ("tools-sdk", X86, UBUNTU_20),
    ("tutorial", X86, &["gcc@15.2.0", "gcc@14.3.0", "llvm@21.1.8"]),
];

/// Load and concretize the Linux stacks of a spack-packages checkout
///
/// Their compilers are declared as externals, for which this machine's `cc` stands in. Nothing is
/// built, and nothing is written into the checkout.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The spkg executable, built with `--release`
    spkg: PathBuf,

    /// The checkout
    recipes: PathBuf,

    /// Only the stacks of these names
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,

    /// Copies of the files that stacks include by URL, which are then not downloaded
    #[arg(long, value_delimiter = ',')]
    included: Vec<PathBuf>,

    /// The seconds that each group of a stack may take
    #[arg(long, default_value_t = 600)]
    timeout: u64,

    /// Keep the environments in this folder, each with a script `spkg` that runs it as here
    #[arg(long)]
    keep: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let base = std::path::absolute(args.keep.as_deref().unwrap_or(scratch.path()))?;
    mirror_checkout(&args, &base)?;
    println!(
        "{:<38}{:>6}{:>7}{:>9}",
        "stack", "roots", "specs", "seconds"
    );
    let mut failed = Vec::new();
    for (name, host, compilers) in STACKS {
        if !args.only.is_empty() && !args.only.iter().any(|only| only == name) {
            continue;
        }
        let folder = base.join("stacks").join(name);
        prepare(&args, &base, name, host, compilers)?;
        let spkg = |words: &[&str]| {
            Command::new("sh")
                .arg(folder.join("spkg"))
                .args(words)
                .output()
        };
        // This indexes the recipes, which is not what is timed.
        spkg(&["list", "zlib"])?;
        let start = Instant::now();
        let output = spkg(&["concretize", "--force", "--quiet"])?;
        let seconds = start.elapsed().as_secs_f64();
        if output.status.success() {
            let lock: Value = serde_json::from_slice(&fs_err::read(folder.join("spack.lock"))?)?;
            let roots = lock["roots"].as_array().map_or(0, Vec::len);
            let specs = lock["concrete_specs"]
                .as_object()
                .map_or(0, |all| all.len());
            println!("{name:<38}{roots:>6}{specs:>7}{seconds:>9.1}");
        } else {
            let stderr = String::from_utf8_lossy(&output.stderr);
            let error = &stderr[stderr.find("error:").unwrap_or(0)..];
            println!("{name:<38}{:>13}{seconds:>9.1}\n{error}", "fails");
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "these fail: {}", failed.join(", "));
    Ok(())
}

/// Links what the manifests reach by relative paths, and puts the included files in the cache.
fn mirror_checkout(args: &Args, base: &Path) -> Result<()> {
    fs_err::create_dir_all(base)?;
    for name in [".ci", "repos"] {
        if !base.join(name).exists() {
            let original = fs_err::canonicalize(args.recipes.join(name))?;
            fs_err::os::unix::fs::symlink(original, base.join(name))?;
        }
    }
    for file in &args.included {
        let content = fs_err::read(file)?;
        let folder = base
            .join(".cache/spkg/includes")
            .join(Algorithm::Sha256.sum(&content[..])?);
        spkg_host::write_atomic(folder.join("included.yaml"), content)?;
    }
    Ok(())
}

fn prepare(args: &Args, base: &Path, name: &str, host: &str, compilers: &[&str]) -> Result<()> {
    let folder = base.join("stacks").join(name);
    let manifest = fs_err::read(args.recipes.join("stacks").join(name).join("spack.yaml"))?;
    spkg_host::write_atomic(folder.join("spack.yaml"), manifest)?;
    let overrides = folder.join("compilers.json");
    spkg_host::write_atomic(&overrides, settings(compilers, args.timeout).to_string())?;
    let target = host.rsplit('-').next().unwrap_or(host);
    let mut words = vec![
        format!("PATH={}", std::env::var("PATH")?),
        format!("HOME={}", base.display()),
        format!("SPKG_HOST=linux-{host}"),
        format!("SPACK_CI_TARGET={target}"),
        format!(
            "CRAYPE_VERSION={}",
            if name.contains("cray") { "1" } else { "" }
        ),
        "SPACK_DISABLE_LOCAL_CONFIG=1".to_owned(),
        "GIT_ALLOW_PROTOCOL=file".to_owned(),
        std::path::absolute(&args.spkg)?.display().to_string(),
        format!("--config={}", overrides.display()),
        format!("--env-dir={}", folder.display()),
    ];
    if name == "e4s-cray-sles" {
        // On a host called `sles`, the CI's include.yaml names a folder that does not exist.
        let scope = base.join(".ci/gitlab/configs/cray-sles");
        words.push(format!("--config-scope={}", scope.display()));
    }
    let command = shlex::try_join(words.iter().map(String::as_str))?;
    Ok(spkg_host::write_atomic(
        folder.join("spkg"),
        format!("exec env -i {command} \"$@\"\n"),
    )?)
}

/// The compilers, in place of any that the stack declares at paths of its own machine.
fn settings(compilers: &[&str], timeout: u64) -> Value {
    let mut packages = json!({});
    for compiler in compilers {
        let name = compiler.split('@').next().unwrap_or(compiler);
        let (variants, languages) = match name {
            "gcc" => (" languages:=c,c++,fortran", &["c", "cxx", "fortran"][..]),
            "llvm" => ("+clang~flang", &["c", "cxx"][..]),
            _ => ("", &["c", "cxx", "fortran"][..]),
        };
        let programs: Value = languages.iter().map(|&it| (it, "/usr/bin/cc")).collect();
        let list = &mut packages[name]["externals:"];
        let mut externals = list.as_array().cloned().unwrap_or_default();
        externals.push(json!({
            "spec": format!("{compiler}{variants}"),
            "prefix": "/usr",
            "extra_attributes": {"compilers": programs},
        }));
        *list = externals.into();
    }
    json!({
        "packages": packages,
        "compilers:": [],
        "concretizer": {"timeout": timeout},
        "config": {"install_tree": {"root": "$spkg/store"}},
    })
}
