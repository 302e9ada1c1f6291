//! Checkouts from Subversion, Mercurial and CVS, and by `go get`.

use std::path::Path;

use crate::process::{command, operand, run};
use crate::{Error, Network, Observer, VcsSource, VcsTool};

/// Checks `source` out as `destination`, which must not exist.
pub(crate) fn checkout(
    source: &VcsSource,
    destination: &Path,
    network: &Network,
    observer: &dyn Observer,
) -> Result<(), Error> {
    let program = source.tool.program();
    let url = operand("URL", &source.url)?;
    let mut checkout = command(program);
    let mut what = url;
    match source.tool {
        VcsTool::Go => return go_get(url, destination, observer),
        VcsTool::Svn => checkout.args(["checkout", "--quiet", "--non-interactive"]),
        VcsTool::Hg => checkout
            .args(["clone", "--noninteractive"])
            .args((!network.verify_tls).then_some("--insecure")),
        VcsTool::Cvs => {
            let (root, module) = url.split_once("%module=").unwrap_or((url, ""));
            what = operand("CVS module", module)?;
            // CVS takes only a relative name for the new folder.
            checkout.current_dir(destination.parent().unwrap_or(destination));
            checkout
                .args(["-Q", "-d", root, "checkout", "-d"])
                .args(destination.file_name())
        }
    };
    for (flag, kind, value) in [
        ("-r", "revision", &source.revision),
        ("-D", "date", &source.date),
    ] {
        if let Some(value) = value {
            checkout.args([flag, operand(kind, value)?]);
        }
    }
    checkout
        .args(["--", what])
        .args((source.tool != VcsTool::Cvs).then_some(destination));
    run(&mut checkout, program, observer).map(drop)
}

/// The sources are the `src` of a `GOPATH`. Go 1.22 dropped this way of fetching, and says so.
fn go_get(package: &str, destination: &Path, observer: &dyn Observer) -> Result<(), Error> {
    let workspace = tempfile::tempdir_in(destination.parent().unwrap_or(destination))?;
    let mut get = command("go");
    get.args(["get", "-d", package])
        .env("GO111MODULE", "off")
        .env("GOPATH", workspace.path());
    run(&mut get, "go", observer)?;
    Ok(fs_err::rename(workspace.path().join("src"), destination)?)
}
