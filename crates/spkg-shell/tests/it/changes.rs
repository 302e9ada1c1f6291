use spkg_shell::{Change, Changes, Op, Shell, Variables, is_system_path};

fn variables(pairs: &[(&str, &str)]) -> Variables {
    pairs
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect()
}

#[test]
fn each_operation_edits_its_list() {
    let cases = [
        (Op::PrependPath, "/x/./bin/", "/a", Some("/x/bin:/a")),
        (Op::AppendPath, "/x", "", Some("/x")),
        (Op::AppendPath, "", "/a", Some("/a:")),
        (Op::RemovePath, "/a/", "/a:/b//:/a/.", Some("/b//")),
        (Op::RemovePath, "/a", "/a", None),
        (Op::RemoveFirstPath, "/a", "/a:/b:/a", Some("/b:/a")),
        (Op::RemoveLastPath, "/a", "/a::/a", Some("/a:")),
        (Op::AppendFlags, "-g", "-O2", Some("-O2 -g")),
        (Op::RemoveFlags, "-I x", "-I x -I y -I x", Some("-I y")),
        (
            Op::DeprioritizeSystemPaths,
            "",
            "/usr/bin:/a:/bin:/b",
            Some("/a:/b:/usr/bin:/bin"),
        ),
        (Op::PruneDuplicatePaths, "", "/a:/b:/a/", Some("/a:/b")),
    ];
    for (op, value, before, after) in cases {
        let mut environment = variables(&[("V", before)]);
        Change::new(op, "V", value).apply(&mut environment);
        assert_eq!(
            environment.get("V").map(String::as_str),
            after,
            "{op:?} {value}"
        );
    }
}

#[test]
fn reversing_restores_the_environment() {
    let changes: Changes = serde_json::from_str(
        r#"[{"op": "prepend_path", "name": "PATH", "value": "/usr/bin"},
            {"op": "append_path", "name": "LUA_PATH", "value": "/x/?.lua;/y", "separator": ";"},
            {"op": "append_flags", "name": "CFLAGS", "value": "-O2 -g", "separator": " "},
            {"op": "set_path", "name": "NEW", "value": "/a:/b"}]"#,
    )
    .unwrap();
    let original = variables(&[("PATH", "/bin:/usr/bin"), ("CFLAGS", "-Wall")]);
    let mut environment = original.clone();
    changes.apply(&mut environment);
    assert_eq!(environment["CFLAGS"], "-Wall -O2 -g");
    changes.reversed().apply(&mut environment);
    assert_eq!(environment, original);
}

#[test]
fn a_script_names_only_what_changes_and_keeps_the_system_manuals() {
    let mut changes = Changes::new();
    changes.set("SAME", "1");
    changes.unset("GONE");
    changes.prepend_path("MANPATH", "/x/man");
    let script = changes.script(Shell::Sh, &variables(&[("SAME", "1"), ("GONE", "")]));
    assert_eq!(script.unwrap(), "unset GONE;\nexport MANPATH=/x/man:;\n");
}

#[test]
fn system_paths() {
    assert!(
        ["/", "/usr/", "/usr/local/lib64", "/bin", "/usr/."]
            .into_iter()
            .all(is_system_path)
    );
    assert!(
        !["", "usr", "/usr/share", "/usrbin", "/opt/bin"]
            .into_iter()
            .any(is_system_path)
    );
}
