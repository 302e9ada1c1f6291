//! Checkouts from Subversion, Mercurial and CVS, and by `go get`.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use spkg_host::secrets::{Address, Login};
use tempfile::NamedTempFile;

use crate::process::{command, operand, run};
use crate::{Error, Network, Observer, VcsSource, VcsTool};

/// Where Mercurial looks for settings unless `HGRCPATH` is set.
const USUAL_HGRC: &str = "/etc/mercurial/hgrc:/etc/mercurial/hgrc.d:~/.hgrc:~/.config/hg/hgrc";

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
    // Arguments are open to every user of the machine, and the URL is kept in the checkout.
    let (bare, login) = Address::new(url).split_login();
    let mut what = bare.as_str();
    let _secret_file = login
        .map(|login| log_in(source.tool, &bare, &login, &mut checkout))
        .transpose()?;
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

/// Passes the credentials in a file that only the user can read, and that must outlast the command.
fn log_in(
    tool: VcsTool,
    url: &str,
    login: &Login,
    command: &mut Command,
) -> io::Result<NamedTempFile> {
    let (mut file, Login { user, password }) = (NamedTempFile::new()?, login);
    match tool {
        VcsTool::Svn => {
            writeln!(file, "{password}")?;
            command
                .arg(format!("--username={user}"))
                .stdin(file.reopen()?);
            command.args(["--password-from-stdin", "--no-auth-cache"]);
        }
        VcsTool::Hg => {
            write!(
                file,
                "[auth]\nspkg.prefix = {url}\nspkg.username = {user}\nspkg.password = {password}\n"
            )?;
            let mut files = std::env::var_os("HGRCPATH").unwrap_or_else(|| USUAL_HGRC.into());
            files.extend([":".as_ref(), file.path().as_os_str()]);
            command.env("HGRCPATH", files);
        }
        // Their addresses are not URLs.
        VcsTool::Cvs | VcsTool::Go => {}
    }
    Ok(file)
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
