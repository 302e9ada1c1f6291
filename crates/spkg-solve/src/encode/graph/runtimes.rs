//! What compilers add to the packages they build: the wrapper, a runtime and the C library.

use spkg_recipe::{Dependency, Place, RuntimeRule};
use spkg_spec::{ConcreteSpec, DepTypes, Edge, Name, Order, Spec, VersionList};

use crate::encode::terms::{LIBC, NodeId, WRAPPED_LANGUAGES};
use crate::encode::{Encoder, Storage};
use crate::sat::Cost;
use crate::{Compiler, Criterion, Problem, Scope};

pub(crate) const WRAPPER: &str = "compiler-wrapper";
/// The virtual whose providers are ranked after nearly all else.
pub(crate) const FORTRAN_RUNTIME: &str = "fortran-rt";

pub(crate) struct Runtimes<'a> {
    /// Directives that every recipe has in effect.
    pub(crate) dependencies: &'a [Dependency],
    /// Where each was written, if in a recipe.
    pub(crate) places: Vec<Option<&'a Place>>,
    pub(crate) rules: Vec<&'a RuntimeRule>,
    /// The compilers and what they need to run. They are usable even when nothing else is reused.
    pub(crate) toolchain: Vec<&'a ConcreteSpec>,
    /// The names of the installed compilers and of what they run.
    pub(crate) tools: Vec<&'a str>,
    packages: Vec<&'a str>,
}

impl<'a> Runtimes<'a> {
    pub(crate) fn new(problem: &Problem<'a>, storage: &'a Storage) -> Self {
        let has_wrapper = matches!(problem.recipes.recipe(WRAPPER, None), Ok(Some(_)) | Err(_));
        let rules: Vec<_> = problem.compilers.iter().flat_map(|it| &it.rules).collect();
        let declared = rules.iter().filter_map(|&rule| match rule {
            RuntimeRule::DependsOn {
                spec,
                when,
                types,
                at,
                ..
            } => Some((dependency(spec.clone(), when.clone(), *types), Some(at))),
            _ => None,
        });
        let implied = problem
            .compilers
            .iter()
            .flat_map(|it| implied_by(it, has_wrapper));
        let (mut dependencies, mut places) = (Vec::new(), Vec::new());
        for (dependency, place) in declared.chain(implied.map(|it| (it, None))) {
            if !dependencies.contains(&dependency) {
                dependencies.push(dependency);
                places.push(place);
            }
        }
        let dependencies = &*storage.dependencies.alloc_extend(dependencies);
        let mut packages: Vec<_> = dependencies
            .iter()
            .map(|it| it.spec.name_or_empty())
            .collect();
        packages.sort_unstable();
        packages.dedup();
        let compilers = problem.compilers.iter().map(|it| &it.spec);
        let toolchain = compilers.flat_map(|it| it.traverse(Order::Pre, DepTypes::LINK_RUN));
        let libcs = problem.compilers.iter().filter_map(|it| it.libc.as_ref());
        let toolchain = toolchain.chain(libcs).collect();
        let installed = problem
            .compilers
            .iter()
            .map(|it| &it.spec)
            .filter(|it| !it.is_external());
        let tools = installed.flat_map(|it| it.traverse(Order::Pre, DepTypes::RUN));
        let tools = tools.map(|it| it.node().name.as_str()).collect();
        Self {
            dependencies,
            places,
            rules,
            toolchain,
            tools,
            packages,
        }
    }

    pub(crate) fn includes(&self, package: &str) -> bool {
        self.packages.contains(&package)
    }

    /// Specs whose versions exist because a compiler says so.
    pub(crate) fn named_versions(&self) -> impl Iterator<Item = &'a Spec> + '_ {
        self.rules.iter().filter_map(|rule| match rule {
            RuntimeRule::Requires { spec, .. } => Some(spec),
            _ => None,
        })
    }
}

impl Encoder<'_> {
    /// Building a runtime is otherwise free, so that a declared one would lose on its target alone.
    pub(crate) fn prefer_external_runtime(&mut self, node: NodeId) {
        let package = self.package_of(node);
        if package.is_runtime
            && package.unbuildable.is_none()
            && package.concretes.iter().any(|it| it.is_external())
        {
            let built = Cost::flat([self.is_built(node)].into_iter().collect(), 1);
            self.formula
                .charge(Criterion::Builds.level(Scope::Graph), built);
        }
    }
}

fn dependency(spec: Spec, when: Spec, types: DepTypes) -> Dependency {
    Dependency {
        spec: spec.into(),
        when: when.into(),
        types,
        ..Dependency::default()
    }
}

/// The condition "`compiler` is a build dependency, for these languages".
fn built_by(compiler: Spec, virtuals: Vec<Name>) -> Spec {
    let edge = Edge {
        deptypes: DepTypes::BUILD,
        virtuals,
        ..Edge::direct(compiler)
    };
    Spec {
        dependencies: vec![edge],
        ..Spec::default()
    }
}

fn implied_by(compiler: &Compiler, has_wrapper: bool) -> Vec<Dependency> {
    let by_name = |virtuals| built_by(Spec::named(compiler.spec.name.clone()), virtuals);
    let languages = WRAPPED_LANGUAGES.iter().filter(|_| has_wrapper);
    let mut dependencies: Vec<_> = languages
        .map(|it| {
            dependency(
                Spec::named(WRAPPER),
                by_name(vec![it.name().into()]),
                DepTypes::BUILD,
            )
        })
        .collect();
    if let Some(libc) = &compiler.libc {
        let versions = VersionList::exactly(libc.version.clone());
        let exact = Spec {
            versions,
            ..Spec::named(libc.name.clone())
        };
        let by_this = built_by(compiler.spec.to_hash_spec(), Vec::new());
        dependencies.push(dependency(
            Spec::named(LIBC),
            by_name(Vec::new()),
            DepTypes::LINK,
        ));
        dependencies.push(dependency(exact, by_this, DepTypes::LINK));
    }
    dependencies
}
