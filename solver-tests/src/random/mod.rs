//! Random scenarios.
//!
//! Outside the family for cycles, a package depends only on those after it. There are no compilers.

mod dice;
mod family;

use std::ops::Range;

pub(crate) use dice::Dice;
pub use family::Family;
use family::Odds;

const LIBRARIES: [&str; 24] = [
    "app", "base", "core", "data", "edge", "flux", "grid", "heap", "iter", "json", "kiln", "lens",
    "mesh", "node", "orb", "pipe", "quad", "ring", "sort", "tree", "unit", "view", "wave", "xml",
];
/// The build tools, which may have two copies. The second may be what the first runs on.
const TOOLS: [&str; 2] = ["kit", "tool"];
const VIRTUAL: &str = "api";

/// The text of the family's scenario with this seed. The same seed always gives the same text.
pub fn random(family: Family, seed: u64) -> String {
    let (mut dice, odds) = (Dice(seed), family.odds());
    let (libraries, tools) = (*dice.pick(odds.libraries), *dice.pick(odds.tools));
    let names = LIBRARIES[..libraries]
        .iter()
        .chain(&TOOLS[TOOLS.len() - tools..]);
    let packages: Vec<Package> = names
        .map(|name| Package::new(name, odds, &mut dice))
        .collect();
    let providers = if libraries > 2 && dice.chance(odds.has_virtual) {
        let first = 1 + dice.below(libraries - 2);
        first..first + 2
    } else {
        0..0
    };
    let mut maker = Maker {
        dice,
        odds,
        packages: &packages,
        libraries,
        providers,
        edges: Vec::new(),
        lines: vec![format!("Made from the seed {seed} of {family:?}.")],
    };
    (0..packages.len()).for_each(|at| maker.recipe(at));
    maker.config();
    maker.installed();
    maker.requests();
    maker.lines.join("\n") + "\n"
}

/// The settings of each kind of variant, and what its directive needs beyond the default. The
/// switches come first.
const KINDS: [(&[&str], &str); 4] = [
    (&["+x", "~x"], ""),
    (&["+y", "~y"], ""),
    (&["mode=p", "mode=q", "mode=r"], " | values p q r"),
    (&["with=s", "with=t", "with=s,t"], " | values s t | multi"),
];

#[derive(Clone, Copy)]
struct Variant {
    settings: &'static [&'static str],
    options: &'static str,
    default: &'static str,
    /// If the recipe rules out the default, a setting that dependents are likely to ask for.
    way_out: Option<&'static str>,
}

impl Variant {
    fn new(kind: usize, odds: &Odds, dice: &mut Dice) -> Self {
        let (settings, options) = KINDS[kind];
        let at = dice.below(settings.len());
        let other = settings[(at + 1) % settings.len()];
        Self {
            settings,
            options,
            default: settings[at],
            way_out: dice.chance(odds.default_ruled_out).then_some(other),
        }
    }
}

struct Package {
    name: &'static str,
    /// It has the versions from 1 to this.
    versions: usize,
    variants: Vec<Variant>,
    on_version: usize,
}

impl Package {
    fn new(name: &'static str, odds: &Odds, dice: &mut Dice) -> Self {
        let (versions, counts) = match TOOLS.contains(&name) {
            true => (odds.tool_versions, odds.tool_variants),
            false => (odds.versions, odds.variants),
        };
        let kinds = if dice.chance(odds.switch) { 2 } else { 4 };
        let mut variants = Vec::from_iter((0..kinds).map(|kind| Variant::new(kind, odds, dice)));
        let wanted = *dice.pick(counts);
        while variants.len() > wanted {
            variants.remove(dice.below(variants.len()));
        }
        Self {
            name,
            versions: *dice.pick(versions),
            variants,
            on_version: odds.on_version,
        }
    }

    fn is_tool(&self) -> bool {
        TOOLS.contains(&self.name)
    }

    fn range(&self, dice: &mut Dice) -> String {
        let version = 1 + dice.below(self.versions);
        dice.pick(&["@N", "@N:", "@:N"])
            .replace('N', &version.to_string())
    }

    /// A range of versions or the setting of a variant.
    fn constraint(&self, dice: &mut Dice) -> String {
        if self.variants.is_empty() || dice.chance(self.on_version) {
            return self.range(dice);
        }
        let settings = dice.pick(&self.variants).settings;
        (*dice.pick(settings)).to_owned()
    }

    /// The name, and with this chance a constraint.
    fn spec(&self, percent: usize, dice: &mut Dice) -> String {
        match dice.chance(percent) {
            true => format!("{} {}", self.name, self.constraint(dice)),
            false => self.name.to_owned(),
        }
    }
}

struct Maker<'a> {
    dice: Dice,
    odds: &'a Odds,
    packages: &'a [Package],
    /// The packages from here on are build tools.
    libraries: usize,
    /// The packages that provide the virtual.
    providers: Range<usize>,
    /// Each possible edge in the order of its dependent, and whether it is more than a build edge.
    edges: Vec<(usize, usize, bool)>,
    lines: Vec<String>,
}

impl Maker<'_> {
    fn recipe(&mut self, at: usize) {
        let package = &self.packages[at];
        self.lines.push(format!("\n[recipe {}]", package.name));
        if package.is_tool() {
            self.lines.push("tags build-tools".to_owned());
        }
        for version in 1..=package.versions {
            let marks = [" | preferred", " | deprecated"];
            let mark = marks[self.dice.below(package.versions.min(2))];
            self.lines
                .push(format!("version {version}{}", self.dice.maybe(12, mark)));
        }
        self.variants(package);
        self.dependencies(at);
        if self.providers.contains(&at) {
            let (versions, when) = (self.virtual_range(), self.when(package, 30));
            self.lines
                .push(format!("provides {VIRTUAL}{versions}{when}"));
        }
        if self.dice.chance(self.odds.conflict) {
            let (subject, when) = (self.condition(at), self.when(package, 85));
            self.lines.push(format!("conflicts {subject}{when}"));
        }
        if self.dice.chance(self.odds.requirement) {
            let [first, second] = [(); 2].map(|()| package.constraint(&mut self.dice));
            let (when, policy) = (self.when(package, 50), self.dice.maybe(50, " | any_of"));
            self.lines
                .push(format!("requires {first} or {second}{when}{policy}"));
        }
    }

    fn variants(&mut self, package: &Package) {
        for (index, variant) in package.variants.iter().enumerate() {
            let (default, options) = (variant.default, variant.options);
            // A condition may use only earlier variants, or it could hold because it holds.
            let earlier = Package {
                variants: package.variants[..index].to_vec(),
                ..*package
            };
            if let [switch] = earlier.variants[..]
                && self.dice.may(self.odds.tied_sticky)
            {
                let thrown = switch.settings.iter().find(|it| **it != switch.default);
                let thrown = thrown.unwrap_or(&switch.default);
                self.lines
                    .push(format!("variant {default}{options} | sticky"));
                self.lines
                    .push(format!("conflicts {default} | when {thrown}"));
                continue;
            }
            let when = self.when(&earlier, 30);
            let sticky = self.dice.maybe(self.odds.sticky, " | sticky");
            self.lines
                .push(format!("variant {default}{options}{when}{sticky}"));
            if variant.way_out.is_some() {
                let when = self.when(&earlier, 30);
                self.lines.push(format!("conflicts {default}{when}"));
            }
        }
    }

    fn dependencies(&mut self, at: usize) {
        let package = &self.packages[at];
        let mut earlier = None;
        // The chain of packages passes through the virtual, so the providers stand side by side.
        let next = match self.providers.contains(&at) {
            true => self.providers.end,
            false => at + 1,
        };
        // From the last, so that a condition can be about a tool.
        for (index, other) in self.packages.iter().enumerate().skip(at + 1).rev() {
            let (count, types) = if other.is_tool() {
                let types = ["build", "build", "build", "build,run", "build,link"];
                (usize::from(self.dice.chance(self.odds.tool_edge)), types)
            } else {
                let count = if index == next && !self.providers.contains(&index) {
                    *self.dice.pick(self.odds.edges_to_next)
                } else {
                    usize::from(self.dice.chance(self.odds.far_edge)) * self.dice.pick(&[1, 1, 2])
                };
                (count, ["build,link", "build,link", "link", "run", "build"])
            };
            let types = *self.dice.pick(&types);
            for _ in 0..count {
                self.depend(package, other, types, earlier);
                self.edges.push((at, index, types != "build"));
            }
            earlier = earlier.or((count > 0).then_some(other));
        }
        for other in self.packages[..at]
            .iter()
            .skip(1)
            .filter(|_| !package.is_tool())
        {
            if self.dice.may(self.odds.back_edge) {
                let when = self.when(package, 50);
                self.lines.push(format!("depends_on {}{when}", other.name));
            }
        }
        let chance = match next == self.providers.start {
            true => 90,
            false => self.odds.virtual_edge,
        };
        if at < self.providers.start && self.dice.chance(chance) {
            let providers = self.providers.clone();
            self.edges.extend(providers.map(|index| (at, index, true)));
            let (versions, when) = (self.virtual_range(), self.when(package, 35));
            self.lines
                .push(format!("depends_on {VIRTUAL}{versions}{when}"));
        }
    }

    /// `earlier` is another dependency of the package, which the condition may be about.
    fn depend(&mut self, package: &Package, on: &Package, types: &str, earlier: Option<&Package>) {
        let constrained = match on.is_tool() {
            true => self.odds.constrained_tool_edge,
            false => self.odds.constrained_edge,
        };
        let spec = match on.variants.iter().find_map(|variant| variant.way_out) {
            Some(setting) if self.dice.chance(45) => format!("{} {setting}", on.name),
            Some(_) => on.name.to_owned(),
            None => on.spec(constrained, &mut self.dice),
        };
        let when = match earlier.filter(|_| self.dice.chance(self.odds.edge_behind_caret)) {
            Some(earlier) => format!(" | when ^{}", earlier.spec(100, &mut self.dice)),
            None if package.versions > 1 && self.dice.chance(self.odds.edge_of_old_version) => {
                " | when @1".to_owned()
            }
            None => self.when(package, self.odds.conditional_edge),
        };
        let extends = package.is_tool() && types == "build,run";
        let directive = if extends { "extends" } else { "depends_on" };
        self.lines
            .push(format!("{directive} {spec}{when} | type {types}"));
    }

    fn config(&mut self) {
        let allow_deprecated = self.dice.chance(40);
        let copies = TOOLS.map(|name| format!("{name}: 2")).join(", ");
        self.lines.extend([
            format!("\n[config]\nconfig: {{deprecated: {allow_deprecated}}}"),
            format!("concretizer: {{duplicates: {{max_dupes: {{{copies}}}}}}}\npackages:"),
        ]);
        let providers = self.packages[self.providers.clone()].iter().rev();
        let listed = providers.take(self.dice.below(3)).map(|it| it.name);
        let listed = listed.collect::<Vec<_>>().join(", ");
        self.lines
            .push(format!("  all: {{providers: {{{VIRTUAL}: [{listed}]}}}}"));
        for package in self.packages {
            if !self.dice.chance(self.odds.configured) {
                continue;
            }
            let [first, second] = [(); 2].map(|()| package.constraint(&mut self.dice));
            let setting = match self.dice.below(8) {
                0 => format!("require: ['{first}']"),
                1 => format!("require: [any_of: ['{first}', '{second}']]"),
                2 | 3 => format!("prefer: ['{first}']"),
                4 => format!("conflict: ['{first}']"),
                5 | 6 if !first.starts_with('@') => format!("variants: '{first}'"),
                7 if allow_deprecated => {
                    format!("version: ['{}']", 1 + self.dice.below(package.versions))
                }
                _ => continue,
            };
            self.lines
                .push(format!("  {}: {{{setting}}}", package.name));
        }
    }

    fn installed(&mut self) {
        self.lines.push("\n[installed]".to_owned());
        for _ in 0..*self.dice.pick(self.odds.installed) {
            let package = self.dice.pick(self.packages);
            self.lines.push(package.spec(100, &mut self.dice));
        }
    }

    fn requests(&mut self) {
        self.lines.push("\n[request]".to_owned());
        let mut root = 0;
        for _ in 0..*self.dice.pick(self.odds.roots) {
            let mut request = self.packages[root].spec(25, &mut self.dice);
            let mut named = Vec::new();
            let below = root + 1..self.packages.len();
            if below.is_empty() {
                return self.lines.push(request);
            }
            for _ in 0..*self.dice.pick(self.odds.carets) {
                let mut candidates = match self.dice.chance(90) {
                    true => self.within_reach(root),
                    false => below.clone().collect(),
                };
                candidates.retain(|at| !named.contains(at));
                let is_tool = |at: &usize| *at >= self.libraries;
                if candidates.iter().any(is_tool) && self.dice.chance(self.odds.caret_on_tool) {
                    candidates.retain(is_tool);
                }
                if !candidates.is_empty() {
                    let at = *self.dice.pick(&candidates);
                    named.push(at);
                    request += &format!(" ^{}", self.packages[at].spec(50, &mut self.dice));
                }
            }
            if root < self.providers.start && self.dice.chance(5) {
                request += &format!(" ^{VIRTUAL}");
            }
            self.lines.push(request);
            root = below.start + self.dice.below(below.len());
        }
    }

    /// The packages that a `^` of this root could name, if every condition held.
    fn within_reach(&self, root: usize) -> Vec<usize> {
        let (mut kept, mut reached) = (vec![root], Vec::new());
        for &(from, to, is_kept) in &self.edges {
            if is_kept && kept.contains(&from) {
                kept.push(to);
            }
            if (from == root || kept.contains(&to)) && !reached.contains(&to) {
                reached.push(to);
            }
        }
        reached
    }

    /// A constraint on the package itself, or on one that may be its dependency.
    fn condition(&mut self, at: usize) -> String {
        match self.packages.get(at + 1).filter(|_| self.dice.chance(40)) {
            Some(other) => format!("^{}", other.spec(100, &mut self.dice)),
            None => self.packages[at].constraint(&mut self.dice),
        }
    }

    fn when(&mut self, package: &Package, percent: usize) -> String {
        let condition = format!(" | when {}", package.constraint(&mut self.dice));
        self.dice.maybe(percent, &condition).to_owned()
    }

    fn virtual_range(&mut self) -> &'static str {
        let ranges = ["", "", "@:1", "@:2", "@2:"];
        ranges[self.dice.below(ranges.len())]
    }
}
