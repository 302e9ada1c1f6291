//! Programs and libraries from the machine's own linker, which must still run after a change.

use std::path::Path;
use std::process::Command;

use spkg_elf::{Elf, Role};

const SOURCES: &str = r#"
echo 'int lib = 42; int answer(void) { return lib; }' > answer.c
echo 'int printf(const char *, ...); extern int lib; int answer(void); static char large[1 << 24];
int main(void) { large[99] = 1; printf("%d", answer() + lib + large[999]); }' > main.c
mkdir lib"#;

fn shell(folder: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    let output = command.args(["-ec", script]).current_dir(folder).output();
    let output = output.unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && complaints.is_empty(),
        "{script}: {}: {complaints}",
        output.status
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Builds a library and a program that look in `/old/lib`, with the same `flags` for the linker.
fn build(flags: &str, program_flags: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let script = format!(
        "{SOURCES}
        cc -g answer.c -shared -fPIC -o lib/libanswer.so -Wl,-rpath,/old/lib {flags}
        cc -g main.c -Llib -lanswer -o main -Wl,-rpath,/old/lib {flags} {program_flags}"
    );
    shell(folder.path(), &script);
    folder
}

/// Makes the search path `folder`, and the interpreter's path one slash longer.
fn lengthen(file: &Path, folder: &str) {
    let replace = |role, old: &[u8]| match role {
        Role::SearchPath => folder.as_bytes().to_vec(),
        Role::Interpreter => [b"/", old].concat(),
    };
    spkg_elf::edit(file, |image| Ok(image.set_paths(replace).unwrap())).unwrap();
    let elf = Elf::read(file).unwrap().unwrap();
    assert_eq!(elf.search_path().unwrap(), folder);
}

#[test]
fn grown_files_run_and_link_before_and_after_strip() {
    let kinds = [
        ("-Wl,--disable-new-dtags", "-fPIE -pie"),
        ("-Wl,--enable-new-dtags", "-no-pie"),
        (
            "-Wl,--build-id=none,--hash-style=both,-z,noseparate-code",
            "",
        ),
    ];
    for (flags, program_flags) in kinds {
        let folder = build(flags, program_flags);
        let root = folder.path();
        for round in 1..4 {
            let search = format!("{}{}/lib", root.display(), "/.".repeat(round));
            for file in ["main", "lib/libanswer.so"] {
                lengthen(&root.join(file), &search);
            }
            assert_eq!(shell(root, "./main"), "84", "{flags}");
            if round > 1 {
                let script = "strip main lib/*; ./main; cc main.c -Llib -lanswer -o again";
                assert_eq!(shell(root, script), "84", "{flags}");
            }
        }
        let content = std::fs::read(root.join("main")).unwrap();
        assert!(content.len() < 1 << 20, "zeroed memory was written out");
        assert!(!content.windows(5).any(|bytes| bytes == b"/old/"));
    }
}

#[test]
fn a_file_without_sections_grows() {
    let folder = build("", "");
    let (root, file) = (folder.path(), folder.path().join("main"));
    let mut content = std::fs::read(&file).unwrap();
    let word = size_of::<usize>();
    // This is the header's `e_shoff`.
    content[24 + 2 * word..][..word].fill(0);
    std::fs::write(&file, content).unwrap();
    lengthen(&file, &format!("{}/lib", root.display()));
    assert_eq!(shell(root, "./main"), "84");
}

#[test]
fn a_symbol_that_shares_the_end_of_a_search_path_keeps_its_name() {
    let folder = build("", "-Wl,-rpath,$PWD/lib");
    let library = folder.path().join("lib/libanswer.so");
    for search in ["/o/x", "/a/much/longer/folder"] {
        let replace = |_, _: &[u8]| search.as_bytes().to_vec();
        spkg_elf::edit(&library, |image| Ok(image.set_paths(replace).unwrap())).unwrap();
        assert_eq!(shell(folder.path(), "./main"), "84");
    }
}

#[test]
fn a_file_of_debugging_information_has_no_linkage() {
    let folder = build("", "");
    shell(folder.path(), "objcopy --only-keep-debug main debug");
    let elf = Elf::read(&folder.path().join("debug")).unwrap().unwrap();
    assert_eq!((elf.search_path(), &elf.needed[..]), (None, &[][..]));
    assert_eq!(Elf::read(&folder.path().join("main.c")).unwrap(), None);
}
