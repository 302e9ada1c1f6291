use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use spkg_cache::relocate::{PrefixMap, relocate_binary};
use spkg_spec::{ConcreteSpec, Node};
use spkg_store::{Layout, Store, StoreSettings};

use crate::support::{Site, shell, spec};

const LONG: &str =
    "a/store/whose/path/is/a/good/deal/longer/than/that/of/the/one/in/which/it/was/built";

const LIBRARY: &str = "mkdir lib; echo 'int lib = 42; int answer(void) { return lib; }' | cc -g -xc - -shared -fPIC -o lib/libanswer.so";
const PROGRAM: &str = r#"#include <stdio.h>
extern int lib; int answer(void); static char large[1 << 20];
int main(void) { large[99] = 1; printf("%d", answer() + lib + large[999]); }"#;

fn link(prefix: &Path, library: &Path, flags: &str) {
    fs::write(prefix.join("main.c"), PROGRAM).unwrap();
    let folder = library.join("lib");
    shell(
        prefix,
        &format!(
            "cc -g $PWD/main.c {flags} -L{0} -lanswer -Wl,-rpath,$PWD/lib:{0}",
            folder.display()
        ),
    );
}

fn map(pairs: &[(&str, &str)]) -> PrefixMap {
    PrefixMap::new(
        pairs
            .iter()
            .map(|(old, new)| (PathBuf::from(old), PathBuf::from(new))),
    )
    .unwrap()
}

#[test]
fn search_paths_shrink_and_grow_and_the_result_can_move_again() {
    let site = Site::new();
    let library = spec("library", &[]);
    let tool = spec("tool", &[&library]);
    let old = site.store("the/old/store");
    let built = site.build(&library, &old, |prefix| {
        drop(shell(prefix, &format!("{LIBRARY} -Wl,-rpath,$PWD/lib")))
    });
    site.build(&tool, &old, |prefix| {
        link(prefix, &built, "-o pie -fPIE -pie -Wl,--disable-new-dtags");
        link(prefix, &built, "-o fixed -no-pie -Wl,--enable-new-dtags");
        shell(
            prefix,
            "ln pie same; mkdir -p .spack/test; cp pie .spack/test",
        );
    });
    fs::remove_dir_all(old.root()).unwrap();
    for name in ["s", LONG, &format!("again/{LONG}"), "t"] {
        let store = site.store(name);
        let [moved, prefix] = [&library, &tool].map(|spec| site.install(spec, &store).unwrap());
        assert_eq!(shell(&prefix, "./pie; ./fixed; ./same"), "848484", "{name}");
        assert_eq!(shell(&prefix, ".spack/test/pie"), "84", "{name}");
        assert_eq!(fs::metadata(prefix.join("same")).unwrap().nlink(), 2);
        link(&site.path(""), &moved, "-o linked");
        assert_eq!(shell(&site.path(""), "./linked"), "84");
        site.publisher().push(&library, &moved, &store).unwrap();
        site.publisher().push(&tool, &prefix, &store).unwrap();
        fs::remove_dir_all(store.root()).unwrap();
    }
}

#[test]
fn no_old_path_stays_in_or_behind_a_search_path() {
    let site = Site::new();
    let file = site.path("lib/libanswer.so");
    let search = "-Wl,-rpath,///old/store/lib:/old/store/lib64";
    shell(&site.path(""), &format!("{LIBRARY} {search}"));
    // A tool that shortens a search path may leave the rest of it in the string table.
    let mut content = fs::read(&file).unwrap();
    let colon = content.windows(5).position(|bytes| bytes == b":/old");
    content[colon.unwrap()] = 0;
    fs::write(&file, content).unwrap();

    let longer = map(&[("/old/store", "/a/longer/store")]);
    relocate_binary(&file, &file, &longer, 0).unwrap();
    let elf = spkg_elf::Elf::read(&file).unwrap().unwrap();
    assert_eq!(elf.search_path().unwrap(), "/a/longer/store/lib");
    assert!(!String::from_utf8_lossy(&fs::read(&file).unwrap()).contains("old/store"));
}

#[test]
fn the_interpreter_moves() {
    let site = Site::new();
    shell(
        &site.path(""),
        "echo 'int main(void) { return 0; }' > main.c; cc main.c -o plain",
    );
    let loader = spkg_elf::Elf::read(&site.path("plain"))
        .unwrap()
        .unwrap()
        .interpreter
        .unwrap();
    for name in ["s", LONG] {
        let (old, new) = (site.path("the/old/store"), site.path(name));
        shell(
            &site.path(""),
            &format!(
                "mkdir -p {name}; ln -s {} {name}/ld.so; cc main.c -Wl,--dynamic-linker,{}/ld.so",
                loader.display(),
                old.display()
            ),
        );
        relocate_binary(
            &site.path("a.out"),
            Path::new("a.out"),
            &PrefixMap::new([(old, new)]).unwrap(),
            0,
        )
        .unwrap();
        shell(&site.path(""), "./a.out");
    }
}

#[test]
fn a_compiled_in_path_needs_the_padding_that_the_refusal_names() {
    let (site, tool) = (Site::new(), spec("tool", &[]));
    let compile = |prefix: &Path| {
        shell(
            prefix,
            r#"echo 'int puts(const char *); int main(void) { puts(P "/data"); }' | cc -xc - -DP="\"$PWD\"" -o where"#,
        );
    };
    site.build(&tool, &site.store("old"), compile);
    let new = site.store(LONG);
    let message = site.install(&tool, &new).unwrap_err();
    let padding = new.root().as_os_str().len();
    assert!(
        message.contains("`where`") && message.contains(&format!("padded_length: {padding}`")),
        "{message}"
    );

    for (length, store) in [(padding, new), (1000, site.store("s"))] {
        let layout = Layout::new(site.path("padded")).padded_to(length);
        site.build(
            &tool,
            &Store::new(StoreSettings {
                layout,
                ..StoreSettings::new("")
            }),
            compile,
        );
        fs::remove_dir_all(site.path("padded")).unwrap();
        let prefix = site.install(&tool, &store).unwrap();
        assert_eq!(Path::new(&shell(&prefix, "./where")), prefix.join("data"));
    }
}

#[test]
fn text_shebangs_and_links_name_the_new_store() {
    let (site, tool) = (Site::new(), spec("tool", &[]));
    let layout = Layout::new(site.path("old")).padded_to(200);
    site.build(&tool, &Store::new(StoreSettings { layout, ..StoreSettings::new("") }), |prefix| {
        let sbang = site.path("old/bin/sbang");
        shell(prefix, &format!(r#"printf '#!/bin/sh {}\n#!%s/bin/python\n' $PWD > script; chmod 555 script"#, sbang.display()));
        shell(prefix, r#"ln script twin; ln -s $PWD/script absolute; ln -s .//script relative; printf '\0%s' $PWD > data; touch -d @1000 data"#);
    });
    // The new root starts with the old one, so a file that is patched twice shows it.
    let prefix = site.install(&tool, &site.store("old/new")).unwrap();
    let script = format!(
        "#!/bin/sh {}\n#!{}/bin/python",
        site.path("old/new/bin/sbang").display(),
        prefix.display()
    );
    assert_eq!(
        shell(&prefix, "test -x twin -a twin -ef script; cat twin"),
        script
    );
    assert_eq!(
        shell(&prefix, "readlink absolute relative"),
        format!("{}/script\n.//script", prefix.display())
    );
    assert_eq!(fs::metadata(prefix.join("data")).unwrap().mtime(), 1000);
}

#[test]
fn only_whole_paths_are_rewritten_in_text() {
    let map = map(&[
        ("/opt/s", "/new"),
        ("/opt/s/kept", "/opt/s/kept"),
        ("/opt/s/lib-1", "/elsewhere"),
    ]);
    let text = "-L/opt/s/x:/opt/s. file:///opt/s/lib-1/a /opt/s/lib-12 /usr/opt/s /opt/s2 /opt/s.old /opt/s/kept/x";
    let expected = "-L/new/x:/new. file:///elsewhere/a /new/lib-12 /usr/opt/s /opt/s2 /opt/s.old /opt/s/kept/x";
    assert_eq!(
        String::from_utf8(map.rewrite_text(text.as_bytes())).unwrap(),
        expected
    );
}

#[test]
fn debug_only_and_damaged_elf_files_pass() {
    let site = Site::new();
    shell(
        &site.path(""),
        &format!(
            "{LIBRARY} -Wl,-rpath,/old/store/lib; objcopy --only-keep-debug lib/libanswer.so debug"
        ),
    );
    let (file, longer) = (
        site.path("debug"),
        map(&[("/old/store", "/a/longer/store")]),
    );
    relocate_binary(&file, &file, &longer, 0).unwrap();
    let library = fs::read(site.path("lib/libanswer.so")).unwrap();
    for at in (4..640).step_by(4) {
        for bytes in [
            library[..at].to_vec(),
            [&library[..at], &[0xff; 4], &library[at + 4..]].concat(),
        ] {
            fs::write(&file, bytes).unwrap();
            // It may be refused, but must not panic.
            let _ = relocate_binary(&file, &file, &longer, 0);
        }
    }
}

#[test]
fn a_spliced_spec_gets_the_prefix_of_its_new_dependency() {
    let site = Site::new();
    let original = spec("library", &[]);
    let replacement = ConcreteSpec::new(Node {
        version: "2.0".parse().unwrap(),
        ..original.node().clone()
    });
    let (built, store) = (spec("tool", &[&original]), site.store("store"));
    let old = site.build(&original, &store, |_| ());
    let new = site.build(&replacement, &store, |_| ());
    site.build(&built, &store, |prefix| {
        drop(shell(
            prefix,
            &format!("echo $PWD {} > paths", old.display()),
        ))
    });
    let spliced = ConcreteSpec::new(Node {
        build_spec: Some(built),
        ..spec("tool", &[&replacement]).node().clone()
    });
    let prefix = site.install(&spliced, &store).unwrap();
    assert_eq!(
        shell(&prefix, "cat paths"),
        format!("{} {}", prefix.display(), new.display())
    );
}

#[test]
fn a_path_is_found_wherever_it_lies_in_a_large_file() {
    let map = PrefixMap::new([("/old/store".into(), "/new".into())]).unwrap();
    for start in [(8 << 20) - 10, (8 << 20) - 1, 8 << 20] {
        let text =
            |path: &str| [&vec![b' '; start], path.as_bytes(), b"/x ", path.as_bytes()].concat();
        assert!(
            map.rewrite_text(&text("/old/store")) == text("/new"),
            "{start}"
        );
    }
}
