//! The machine's GPUs, as the values that the variants `amdgpu_target` and `cuda_arch` take.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Where Linux describes each processor that AMD's compute driver knows, one folder for each.
const KFD_NODES: &str = "/sys/class/kfd/kfd/topology/nodes";
/// What `rocm_agent_enumerator` calls a CPU.
const NOT_A_GPU: &str = "gfx000";

/// Where to learn about GPUs. The default is this machine's kernel, and the tools on `PATH`.
#[derive(Clone, Debug)]
pub struct GpuSources {
    pub kfd_nodes: PathBuf,
    /// Tools that print one AMD target a line, in the order in which to try them.
    pub amd_tools: Vec<PathBuf>,
    pub nvidia_smi: PathBuf,
}

impl Default for GpuSources {
    fn default() -> Self {
        let tools = [
            "rocm_agent_enumerator",
            "amdgpu-arch",
            "/opt/rocm/bin/rocm_agent_enumerator",
        ];
        Self {
            kfd_nodes: KFD_NODES.into(),
            amd_tools: tools.map(PathBuf::from).into(),
            nvidia_smi: "nvidia-smi".into(),
        }
    }
}

impl GpuSources {
    /// The machine's values for the variant `amdgpu_target` or `cuda_arch`.
    pub fn values_of(&self, variant: &str) -> BTreeSet<String> {
        match variant {
            "amdgpu_target" => self.amdgpu_targets(),
            "cuda_arch" => self.cuda_archs(),
            _ => BTreeSet::new(),
        }
    }

    /// The distinct AMD targets, such as `gfx90a`. Older kernels do not give them, and the tools
    /// are then asked.
    pub fn amdgpu_targets(&self) -> BTreeSet<String> {
        let nodes = fs_err::read_dir(&self.kfd_nodes)
            .into_iter()
            .flatten()
            .flatten();
        let mut targets: BTreeSet<_> = nodes.filter_map(|node| kfd_target(&node.path())).collect();
        for tool in &self.amd_tools {
            if targets.is_empty() {
                let lines = lines_of(tool, &[]).into_iter();
                // A generic target, such as gfx9-4-generic, stands for a family and not for a GPU.
                let is_gpu = |it: &String| {
                    it.starts_with("gfx") && it != NOT_A_GPU && !it.contains("generic")
                };
                targets.extend(lines.filter(is_gpu));
            }
        }
        targets
    }

    /// The distinct compute capabilities of NVIDIA's GPUs, such as `80` for 8.0.
    pub fn cuda_archs(&self) -> BTreeSet<String> {
        let query = ["--query-gpu=compute_cap", "--format=csv,noheader"];
        let lines = lines_of(&self.nvidia_smi, &query).into_iter();
        let archs = lines.map(|capability| capability.replace('.', ""));
        archs.filter(|arch| arch.parse::<u32>().is_ok()).collect()
    }
}

/// The kernel writes gfx90a as 90010: the major, minor and stepping numbers, two decimal digits
/// each. A CPU has 0.
fn kfd_target(node: &Path) -> Option<String> {
    let properties = fs_err::read_to_string(node.join("properties")).ok()?;
    let mut lines = properties.lines();
    let number = lines.find_map(|line| line.strip_prefix("gfx_target_version "))?;
    let number: u32 = number.trim().parse().ok()?;
    let (major, minor, stepping) = (number / 10_000, number / 100 % 100, number % 100);
    (number > 0).then(|| format!("gfx{major}{minor:x}{stepping:x}"))
}

/// What a tool prints. A tool that is missing or fails has found nothing.
fn lines_of(tool: &Path, arguments: &[&str]) -> Vec<String> {
    let output = Command::new(tool)
        .args(arguments)
        .stdin(Stdio::null())
        .output();
    let printed = output
        .ok()
        .filter(|it| it.status.success())
        .map(|it| it.stdout);
    let text = String::from_utf8_lossy(printed.as_deref().unwrap_or_default());
    text.lines().map(|line| line.trim().to_owned()).collect()
}
