//! The kernel's files here are stand-ins, written from its documented format. No GPU is involved.

use std::fs;

use spkg_host::GpuSources;

#[test]
fn amd_targets_are_read_from_the_kernels_topology() {
    let dir = tempfile::tempdir().unwrap();
    let sources = GpuSources {
        kfd_nodes: dir.path().join("nodes"),
        amd_tools: vec![dir.path().join("missing")],
        nvidia_smi: dir.path().join("missing"),
    };
    assert!(sources.amdgpu_targets().is_empty() && sources.cuda_archs().is_empty());

    for (index, version) in [0, 90010, 90010, 90402, 110000, 100300].iter().enumerate() {
        let node = sources.kfd_nodes.join(index.to_string());
        fs::create_dir_all(&node).unwrap();
        let properties = format!("simd_count 440\ngfx_target_version {version}\nvendor_id 4098\n");
        fs::write(node.join("properties"), properties).unwrap();
    }
    // A job that was given only some of a node's GPUs cannot read the others.
    fs::create_dir(sources.kfd_nodes.join("hidden")).unwrap();
    assert_eq!(
        Vec::from_iter(sources.amdgpu_targets()),
        ["gfx1030", "gfx1100", "gfx90a", "gfx942"]
    );
}
