use super::site::{Site, node};

const IMPL: &str = r#"
class Impl(Package):
    provides("mpi@:3")

    @property
    def mpi_libs(self):
        return LibraryList([f"/x/lib{name}.so.1" for name in self.spec.last_query.extra_parameters])

    def setup_dependent_package(self, module, dependent_spec):
        self.spec.mpicc = self.prefix.bin.mpicc
"#;

const APP: &str = r#"
class App(Package):
    def install(self, spec, prefix):
        assert spec.satisfies("@1.2+fast ^mpi@3") and not spec.satisfies("^mpi@4")
        assert "mpi" in spec and "zlib@1" in spec and "+slow" not in spec and "hidden" not in spec
        assert spec.variants["fast"].value is True
        assert spec.variants["mode"].value == "a"
        assert spec.variants["parts"].value == ("x", "y")
        assert spec.format("{name}-{version}") == "app-1.2.3"
        assert spec.format("{prefix}") == prefix
        assert spec.target.family == "x86_64" and "avx2" in spec.target
        assert spec.target > "nehalem" and not spec.target >= "zen2"

        assert spec["mpi"] == spec["impl"] and spec["app"] == spec
        assert spec["mpi"].mpicc.endswith("/impl/bin/mpicc")
        first, second = spec["mpi:a,b"], spec["mpi:c"]
        assert first.libs.ld_flags == "-L/x -la -lb" and second.libs.names == ["c"]
        assert spec["zlib"].libs.basenames == ["libzlib.a"]
        assert self["zlib"].version == Version("1")

        assert [s.name for s in spec.traverse()] == ["app", "impl", "hidden", "zlib"]
        assert [s.name for s in spec.traverse(order="post", deptype="link")] == ["zlib", "impl", "app"]
        assert spec.dependencies(virtuals="mpi") == [spec["impl"]]
        assert not hasattr(self, "compiler")
        touch(prefix.checked)
"#;

#[test]
fn recipes_see_the_graph_as_under_spack() {
    let site = Site::new(&[
        ("app", APP),
        ("impl", IMPL),
        ("zlib", "class Zlib(Package): pass"),
        ("hidden", "class Hidden(Package): pass"),
    ]);
    site.touch("store/zlib/lib/libzlib.a");
    let below = [
        ("link", &node("zlib@1", &[])),
        ("build", &node("hidden@1", &[])),
    ];
    let provider = node("impl@5", &below);
    site.install(&node(
        "app@1.2.3 +fast mode=a parts:=x,y",
        &[("build,link mpi", &provider)],
    ));
    assert!(site.path("store/app/checked").exists());
}
