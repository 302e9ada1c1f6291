use std::path::Path;

use spkg_spec::{DISPLAY_FORMAT, Format, FormatContext};

use crate::{hdf5, spec};

#[test]
fn attributes() {
    let hdf5 = hdf5();
    for (format, expected) in [
        ("{name}-{version.up_to_2}{@version}", "hdf5-1.14@1.14.6"),
        ("{^mpi.name}-{^mpi.version}", "mpich-4.2"),
        ("{%compiler.name}{@compiler.version}", "%llvm@19.1"),
        (
            "{^zlib.compiler.name}-{^zlib.compiler.version}",
            "none-none",
        ),
        (
            "{arch} {architecture.target.family} {os}",
            "linux-debian12-zen2 x86_64 debian12",
        ),
        (
            "{variants.api} {variants.api.value} {variants.mpi.value}",
            "api=v18 v18 True",
        ),
        (r"\{{NAME}\}{/abstract_hash}", "{hdf5}"),
        (
            DISPLAY_FORMAT,
            "hdf5@1.14.6 cflags='-O3 -g' +mpi api=v18 langs:=c,f platform=linux os=debian12 target=zen2 %c,cxx=clang@19.1",
        ),
    ] {
        assert_eq!(hdf5.format(format).unwrap(), expected);
    }
    assert_eq!(
        hdf5.format("{/hash:7}").unwrap(),
        format!("/{}", hdf5.short_hash())
    );
    assert_eq!(
        spec("a+x")
            .format("{name}{@version}{variants}{ os=os}")
            .unwrap(),
        "a+x"
    );
}

#[test]
fn the_caller_supplies_the_prefix() {
    let context = FormatContext {
        prefix: Some(&|spec| Path::new("/opt").join(&spec.name)),
        ..FormatContext::default()
    };
    assert_eq!(
        Format::parse("{^mpi.prefix.bin}")
            .unwrap()
            .render(&hdf5(), &context)
            .unwrap(),
        "/opt/mpich/bin"
    );
}

#[test]
fn a_value_cannot_add_folders_to_a_projection() {
    let hdf5 = crate::node("hdf5@git.a/b=1 api=v18", &[]);
    let path = Format::parse("{name}/{version}-{variants.api}")
        .unwrap()
        .render_path(&hdf5, &FormatContext::default());
    assert_eq!(path.unwrap(), Path::new("hdf5/git.a_b_1-api_v18"));
}

#[test]
fn mistakes_are_named() {
    for (format, reason) in [
        ("{name", "never closed"),
        ("name}", "closes nothing"),
        ("{@name}", "`@` goes only before `version`"),
        ("{verison}", "did you mean `version`"),
        ("{^cuda.name}", "does not depend on `cuda`"),
        ("${PACKAGE}", "before 0.13"),
    ] {
        let error = hdf5().format(format).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}
