//! Random scenarios, small enough to search exhaustively.
//!
//! A package depends only on those after it, so there are no cycles. There are no compilers.

const PACKAGES: [&str; 5] = ["app", "base", "core", "data", "edge"];
const VIRTUAL: &str = "api";
/// A build tool that may have two copies.
const TOOL: &str = "tool";

/// The text of the scenario with this seed. The same seed always gives the same text.
pub fn random(seed: u64) -> String {
    let mut dice = Dice(seed);
    let count = 3 + dice.below(3);
    let packages: Vec<Package> = PACKAGES[..count]
        .iter()
        .map(|name| Package::new(name, &mut dice))
        .collect();
    let tool = dice.chance(35).then(|| Package {
        name: TOOL,
        versions: 2,
        variants: Vec::new(),
    });
    let first_provider = if dice.chance(50) { count - 2 } else { count };
    let mut maker = Maker {
        dice,
        packages: &packages,
        tool: tool.as_ref(),
        first_provider,
        lines: Vec::new(),
    };
    maker.lines.push(format!("Made from the seed {seed}."));
    (0..count).for_each(|at| maker.recipe(at));
    if tool.is_some() {
        maker
            .lines
            .push(format!("\n[recipe {TOOL}]\nversion 1 2\ntags build-tools"));
    }
    maker.config();
    maker.requests();
    maker.lines.join("\n") + "\n"
}

/// SplitMix64, which keeps seeds stable across releases of any library.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % limit as u64) as usize
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// `text`, or with the remaining chance nothing.
    fn maybe<'a>(&mut self, percent: usize, text: &'a str) -> &'a str {
        if self.chance(percent) { text } else { "" }
    }
}

/// The settings of a variant, and what its directive needs beyond the default.
type Variant = (&'static [&'static str], &'static str);

const VARIANTS: [Variant; 4] = [
    (&["+x", "~x"], ""),
    (&["+y", "~y"], ""),
    (&["mode=p", "mode=q", "mode=r"], " | values p q r"),
    (&["with=s", "with=t", "with=s,t"], " | values s t | multi"),
];

struct Package {
    name: &'static str,
    /// It has the versions from 1 to this.
    versions: usize,
    variants: Vec<Variant>,
}

impl Package {
    fn new(name: &'static str, dice: &mut Dice) -> Self {
        let mut variants = VARIANTS.to_vec();
        let wanted = *dice.pick(&[0, 0, 1, 1, 1, 2]);
        while variants.len() > wanted {
            variants.remove(dice.below(variants.len()));
        }
        Self {
            name,
            versions: *dice.pick(&[1, 2, 2, 3]),
            variants,
        }
    }

    fn range(&self, dice: &mut Dice) -> String {
        let version = 1 + dice.below(self.versions);
        dice.pick(&["@N", "@N:", "@:N"])
            .replace('N', &version.to_string())
    }

    /// A range of versions or the setting of a variant.
    fn constraint(&self, dice: &mut Dice) -> String {
        if self.variants.is_empty() || dice.chance(45) {
            return self.range(dice);
        }
        let (settings, _) = dice.pick(&self.variants);
        (*dice.pick(settings)).to_owned()
    }
}

struct Maker<'a> {
    dice: Dice,
    packages: &'a [Package],
    tool: Option<&'a Package>,
    /// The packages from here on provide the virtual.
    first_provider: usize,
    lines: Vec<String>,
}

impl Maker<'_> {
    fn recipe(&mut self, at: usize) {
        let package = &self.packages[at];
        self.lines.push(format!("\n[recipe {}]", package.name));
        for version in 1..=package.versions {
            let mark = *self.dice.pick(&[" | preferred", " | deprecated"]);
            self.lines
                .push(format!("version {version}{}", self.dice.maybe(12, mark)));
        }
        self.variants(package);
        self.dependencies(at);
        if at >= self.first_provider {
            let (versions, when) = (self.virtual_range(), self.when(package, 30));
            self.lines
                .push(format!("provides {VIRTUAL}{versions}{when}"));
        }
        if self.dice.chance(35) {
            let (subject, when) = (self.condition(at), self.when(package, 85));
            self.lines.push(format!("conflicts {subject}{when}"));
        }
        if self.dice.chance(15) {
            let [first, second] = [(); 2].map(|()| package.constraint(&mut self.dice));
            let (when, policy) = (self.when(package, 50), self.dice.maybe(50, " | any_of"));
            self.lines
                .push(format!("requires {first} or {second}{when}{policy}"));
        }
    }

    fn variants(&mut self, package: &Package) {
        for (index, (settings, options)) in package.variants.iter().enumerate() {
            // A condition may use only earlier variants, or it could hold because it holds.
            let earlier = Package {
                variants: package.variants[..index].to_vec(),
                ..*package
            };
            let (default, when) = (self.dice.pick(settings), self.when(&earlier, 30));
            self.lines.push(format!(
                "variant {default}{options}{when}{}",
                self.dice.maybe(10, " | sticky")
            ));
        }
    }

    fn dependencies(&mut self, at: usize) {
        let package = &self.packages[at];
        for (index, other) in self.packages.iter().enumerate().skip(at + 1) {
            let is_likely = index == at + 1 && index < self.first_provider;
            let types = *self
                .dice
                .pick(&["build,link", "build,link", "link", "run", "build"]);
            for _ in 0..*self.dice.pick(if is_likely {
                &[0, 1, 1, 2, 2]
            } else {
                &[0, 0, 0, 1, 2]
            }) {
                self.depend(package, other, types);
            }
        }
        if let Some(tool) = self.tool.filter(|_| self.dice.chance(65)) {
            let types = *self.dice.pick(&["build", "build", "build", "build,run"]);
            self.depend(package, tool, types);
        }
        if at < self.first_provider && self.has_virtual() && self.dice.chance(60) {
            let (versions, when) = (self.virtual_range(), self.when(package, 35));
            self.lines
                .push(format!("depends_on {VIRTUAL}{versions}{when}"));
        }
    }

    fn depend(&mut self, package: &Package, other: &Package, types: &str) {
        let (constraint, when) = (other.constraint(&mut self.dice), self.when(package, 55));
        let constraint = self.dice.maybe(65, &constraint);
        self.lines.push(format!(
            "depends_on {} {constraint}{when} | type {types}",
            other.name
        ));
    }

    fn config(&mut self) {
        let allow_deprecated = self.dice.chance(40);
        self.lines.push(format!(
            "\n[config]\nconfig: {{deprecated: {allow_deprecated}}}"
        ));
        self.lines.push(format!(
            "concretizer: {{duplicates: {{max_dupes: {{{TOOL}: 2}}}}}}\npackages:"
        ));
        let providers = self.packages[self.first_provider..]
            .iter()
            .rev()
            .map(|package| package.name);
        let listed = providers
            .take(self.dice.below(3))
            .collect::<Vec<_>>()
            .join(", ");
        self.lines
            .push(format!("  all: {{providers: {{{VIRTUAL}: [{listed}]}}}}"));
        for package in self.packages {
            let [first, second] = [(); 2].map(|()| package.constraint(&mut self.dice));
            let setting = match self.dice.below(24) {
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

    fn requests(&mut self) {
        self.lines.push("\n[installed]".to_owned());
        for _ in 0..*self.dice.pick(&[0, 0, 0, 1, 2, 3]) {
            let package = self.dice.pick(self.packages);
            self.lines.push(format!(
                "{} {}",
                package.name,
                package.constraint(&mut self.dice)
            ));
        }
        let (root, other) = (&self.packages[0], self.dice.pick(&self.packages[1..]));
        let (own, others) = (
            root.constraint(&mut self.dice),
            other.constraint(&mut self.dice),
        );
        let others = format!("{} {}", other.name, self.dice.maybe(70, &others));
        let more = match self.dice.below(10) {
            0 | 1 => format!(" ^{others}"),
            2 => format!("\n{others}"),
            _ => String::new(),
        };
        self.lines.push(format!(
            "\n[request]\n{} {}{more}",
            root.name,
            self.dice.maybe(40, &own)
        ));
    }

    /// A constraint on the package itself, or on one that may be its dependency.
    fn condition(&mut self, at: usize) -> String {
        match self.packages.get(at + 1).filter(|_| self.dice.chance(40)) {
            Some(other) => format!("^{} {}", other.name, other.constraint(&mut self.dice)),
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

    fn has_virtual(&self) -> bool {
        self.first_provider < self.packages.len()
    }
}
