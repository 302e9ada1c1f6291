//! Empty stand-ins for what a package would install.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use fs_err as fs;

pub(crate) fn install(name: &str, prefix: &Path) -> io::Result<()> {
    for folder in ["bin", "include", "lib", "man/man1"] {
        fs::create_dir_all(prefix.join(folder))?;
    }
    let library = name.strip_prefix("lib").unwrap_or(name);
    let program = format!("bin/{name}");
    for file in [
        &program,
        &format!("include/{name}.h"),
        &format!("lib/lib{library}.so"),
        &format!("lib/lib{library}.a"),
    ] {
        fs::write(prefix.join(file), "")?;
    }
    fs::set_permissions(prefix.join(program), PermissionsExt::from_mode(0o755))
}
