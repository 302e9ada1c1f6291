//! Lists of concrete specs, as `spack find` prints them.

use std::collections::BTreeMap;

use anstyle::AnsiColor;
use spkg_core::Result;
use spkg_spec::{ConcreteSpec, Format, FormatContext, InstallStatus, PackageAttribute, Tree};
use spkg_store::Store;

use crate::output::{self, BOLD, DIM, paint};

/// How many characters of a hash tell packages apart.
pub const SHORT_HASH: usize = 7;
/// How many it has in all.
pub const WHOLE_HASH: usize = 32;

const HEADING_WIDTH: usize = 64;

/// How to print a list. The default is names and versions, grouped.
#[derive(Clone, Copy)]
pub struct Listing<'a> {
    pub format: &'a str,
    /// How much of each hash to put first.
    pub hash_length: Option<usize>,
    pub paths: bool,
    pub dependencies: bool,
    /// Whether to group by architecture and compilers.
    pub groups: bool,
    pub status: Option<&'a dyn Fn(&ConcreteSpec) -> InstallStatus>,
    pub package: Option<PackageAttribute<'a>>,
    /// Shown in bold, in sorted order.
    pub roots: &'a [ConcreteSpec],
}

impl Default for Listing<'_> {
    fn default() -> Self {
        Self {
            format: "{name}{@version}",
            hash_length: None,
            paths: false,
            dependencies: false,
            groups: true,
            status: None,
            package: None,
            roots: &[],
        }
    }
}

impl Listing<'_> {
    /// Prints `specs`, which are in order, to standard output.
    pub fn print(&self, specs: &[ConcreteSpec], store: &Store) -> Result<()> {
        let installs = store.installs()?;
        let prefix = |spec: &ConcreteSpec| installs.prefix(spec).unwrap_or_default();
        let context = FormatContext {
            prefix: Some(&prefix),
            package: self.package,
            install_root: Some(store.root()),
            ..format_context()
        };
        let format = Format::parse(self.format)?;
        if !self.groups {
            return self.print_group(&specs.iter().collect::<Vec<_>>(), &format, &context);
        }
        for (position, ((arch, compilers), specs)) in grouped(specs)?.iter().enumerate() {
            if position > 0 {
                outln!();
            }
            heading(arch, compilers);
            self.print_group(specs, &format, &context)?;
        }
        Ok(())
    }

    fn print_group(
        &self,
        specs: &[&ConcreteSpec],
        format: &Format,
        context: &FormatContext,
    ) -> Result<()> {
        let mut lines = Vec::new();
        for &spec in specs {
            if self.dependencies {
                for (depth, node, _) in Tree::default().rows(&[spec]) {
                    lines.push((self.line(node, depth, format, context)?, Some(node)));
                }
                lines.push((String::new(), None));
                // Without paths to align, the trees of a whole store need not be kept.
                if !self.paths {
                    lines.drain(..).for_each(|(line, _)| outln!("{line}"));
                }
            } else {
                lines.push((self.line(spec, 0, format, context)?, Some(spec)));
            }
        }
        if !self.dependencies && !self.paths {
            output::columns(
                &lines.into_iter().map(|(line, _)| line).collect::<Vec<_>>(),
                0,
            );
            return Ok(());
        }
        let widest = output::widest(lines.iter().map(|(line, _)| line));
        for (line, spec) in lines {
            match spec.zip(context.prefix).filter(|_| self.paths) {
                Some((spec, prefix)) => {
                    let gap = " ".repeat(widest + 2 - output::visible_width(&line));
                    outln!("{line}{gap}{}", prefix(spec).display());
                }
                None => outln!("{line}"),
            }
        }
        Ok(())
    }

    fn line(
        &self,
        spec: &ConcreteSpec,
        depth: usize,
        format: &Format,
        context: &FormatContext,
    ) -> Result<String> {
        let mut line = String::new();
        if let Some(status) = self.status {
            line += &(status(spec).mark(context.color) + "  ");
        }
        if let Some(length) = self.hash_length {
            line += &format!("{} ", paint(DIM, spec.hash_prefix(length)));
        }
        line += &"    ".repeat(depth);
        let text = format.render(spec, context)?;
        let is_bold = context.color && self.roots.binary_search(spec).is_ok();
        Ok(line
            + &if is_bold {
                paint(BOLD, text).to_string()
            } else {
                text
            })
    }
}

fn grouped(specs: &[ConcreteSpec]) -> Result<BTreeMap<(String, String), Vec<&ConcreteSpec>>> {
    let compilers = Format::parse("{compilers}")?;
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for spec in specs {
        let used = match compilers.render(spec, &FormatContext::default())? {
            none if none.is_empty() => "no compilers".to_owned(),
            used => used,
        };
        let key = (spec.arch.to_string(), used);
        groups.entry(key).or_default().push(spec);
    }
    Ok(groups)
}

/// What a format string needs to print specs to standard output.
pub fn format_context<'a>() -> FormatContext<'a> {
    FormatContext {
        color: output::color(),
        ..FormatContext::default()
    }
}

/// Prints `-- first / second ----`.
pub fn heading(first: &str, second: &str) {
    let rule =
        "-".repeat(HEADING_WIDTH.saturating_sub(first.len() + second.len() + "--  / ".len()));
    let (magenta, green) = (
        AnsiColor::Magenta.on_default(),
        AnsiColor::Green.on_default(),
    );
    outln!(
        "-- {} / {} {rule}",
        paint(magenta, first),
        paint(green, second)
    );
}
