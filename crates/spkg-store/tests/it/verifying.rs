use std::fs;
use std::path::Path;
use std::process::Command;

use spkg_store::verify::{Difference, check_file, check_libraries, check_prefix};
use spkg_test::Folder;

use crate::fixture::*;

#[test]
fn the_manifest_shows_each_kind_of_change() {
    let (_folder, store) = new_store();
    let claim = build(&store, &spec("zlib", &[]), EXPLICIT, "good");
    let prefix = claim.prefix().to_owned();
    fs::write(prefix.join("gone"), "").unwrap();
    std::os::unix::fs::symlink("data", prefix.join("link")).unwrap();
    claim.commit().unwrap();
    assert!(check_prefix(&prefix).unwrap().is_empty());

    let time = prefix.join("data").metadata().unwrap().modified().unwrap();
    fs::write(prefix.join("data"), "evil").unwrap();
    fs::File::open(prefix.join("data"))
        .unwrap()
        .set_modified(time)
        .unwrap();
    fs::rename(prefix.join("gone"), prefix.join("new")).unwrap();
    fs::remove_file(prefix.join("link")).unwrap();
    std::os::unix::fs::symlink("new", prefix.join("link")).unwrap();
    let found: Vec<_> = check_prefix(&prefix)
        .unwrap()
        .into_values()
        .flatten()
        .collect();
    assert_eq!(
        found,
        [
            Difference::Content,
            Difference::Deleted,
            Difference::Link,
            Difference::Added
        ]
    );
    let of_file = check_file(&prefix.join("data")).unwrap();
    assert_eq!(
        of_file.into_values().collect::<Vec<_>>(),
        [[Difference::Content]]
    );
}

fn cc(folder: &Path, arguments: &str) {
    let status = Command::new("cc")
        .args(arguments.split(' '))
        .current_dir(folder)
        .status();
    assert!(status.unwrap().success());
}

#[test]
fn a_library_that_no_rpath_leads_to_is_found() {
    let folder = Folder::new();
    let prefix = folder.root();
    fs::write(prefix.join("a.c"), "int a(void) { return 0; }").unwrap();
    fs::write(
        prefix.join("main.c"),
        "int a(void); int main(void) { return a(); }",
    )
    .unwrap();
    cc(prefix, "-shared -fPIC a.c -o liba.so");
    cc(prefix, "main.c -L. -la -Wl,-rpath,$ORIGIN -o good");
    cc(prefix, "main.c -L. -la -Wl,-rpath,lib -o bad");
    fs::write(
        prefix.join("cut"),
        &fs::read(prefix.join("bad")).unwrap()[..100],
    )
    .unwrap();

    let [found] = &check_libraries(prefix, &[]).unwrap()[..] else {
        panic!("expected one file")
    };
    assert_eq!(found.file, Path::new("bad"));
    assert_eq!(
        (&found.libraries, &found.relative_rpaths),
        (&vec!["liba.so".into()], &vec!["lib".into()])
    );
    assert!(
        check_libraries(prefix, &["lib?.s*".into()]).unwrap()[0]
            .libraries
            .is_empty()
    );
}
