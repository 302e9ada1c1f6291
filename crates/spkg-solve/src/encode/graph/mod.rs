//! Packages, their nodes and the edges between them, and the walk that states their directives.

pub(super) mod arch;
pub(super) mod compilers;
pub(super) mod concrete;
pub(super) mod condition;
pub(super) mod copies;
pub(super) mod evaluate;
pub(super) mod extract;
pub(super) mod flags;
pub(super) mod impose;
pub(super) mod node;
pub(super) mod package;
pub(super) mod request;
pub(super) mod requirements;
pub(super) mod runtimes;
pub(super) mod virtuals;
pub(super) mod walk;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spkg_spec::{ConcreteSpec, Name, Spec, Target};

use self::arch::Systems;
use self::compilers::Compilers;
use self::node::Node;
use self::package::Package;
use self::request::{Request, requested_defaults};
use self::runtimes::Runtimes;
use self::virtuals::Virtual;
use self::walk::Graph;
use super::Storage;
use super::terms::{PackageId, VirtualId};
use crate::{Problem, targets};

pub(super) struct GraphState<'a> {
    pub(super) requests: Vec<Request<'a>>,
    /// The requests for each package, and under `None` those for any virtual.
    requests_by_root: FxHashMap<Option<PackageId>, Vec<usize>>,
    /// The values that requests give variants, by package and variant.
    requested: FxHashMap<(&'a str, &'a str), &'a [Name]>,
    pub(super) packages: Vec<Package<'a>>,
    package_ids: FxHashMap<&'a str, Option<PackageId>>,
    concretes: FxHashMap<&'a str, &'a [ConcreteSpec]>,
    pub(super) nodes: Vec<Node<'a>>,
    pub(super) virtuals: Vec<Virtual<'a>>,
    virtual_ids: FxHashMap<&'a str, Option<VirtualId>>,
    pub(super) compilers: Compilers<'a>,
    pub(super) runtimes: Runtimes<'a>,
    pub(super) targets: Vec<Target>,
    systems: Systems,
    /// The graph of the working model, as of the last walk.
    pub(super) working: Rc<Graph<'a>>,
}

impl<'a> GraphState<'a> {
    pub(super) fn new(problem: &Problem<'a>, specs: &'a [Spec], storage: &'a Storage) -> Self {
        Self {
            requests: Vec::new(),
            requests_by_root: FxHashMap::default(),
            requested: requested_defaults(specs),
            packages: Vec::new(),
            package_ids: FxHashMap::default(),
            concretes: FxHashMap::default(),
            nodes: Vec::new(),
            virtuals: Vec::new(),
            virtual_ids: FxHashMap::default(),
            compilers: Compilers::default(),
            runtimes: Runtimes::new(problem, storage),
            targets: targets::ranked_targets(problem, specs),
            systems: Systems::new(problem, specs),
            working: Rc::default(),
        }
    }
}
