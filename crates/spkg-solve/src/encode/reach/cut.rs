//! Opens gates from the cheapest up, and keeps shut those that would let the goal be reached.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use spkg_spec::DepTypes;

use super::Goal;
use super::gates::{Gate, Tier};
use super::knots::MOST_KNOTS;
use super::map::{NameId, Place, SettingId, Step, StepKind, Subject};
use crate::encode::Encoder;
use crate::encode::terms::{KEPT, Needed, NodeId};
use crate::sat::Values;

/// The ways in which a place has been reached, a bit each.
type How = u16;

/// The place can be in the graph, where its directives set variants.
const IN_GRAPH: How = 1;
/// The place can be reached in the way that the goal must be.
const ON_ROUTE: How = 2;
/// The place can be a build. A compiler, or a dependency of a reused spec, is concrete instead.
const BUILT: How = 4;
/// One bit for each knot: the place can be on a route that has not passed it.
const CLEAR: How = ((1 << MOST_KNOTS) - 1) << 3;
/// How a route starts.
const START: How = IN_GRAPH | ON_ROUTE | BUILT | CLEAR;
/// The copy cannot be present. It counts as reached in every way, so that no step tries it.
const IMPOSSIBLE: How = How::MAX;

/// The tiers whose gates are tried, in order.
const TRIED: [Tier; 10] = [
    Tier::Likely,
    Tier::Earlier,
    Tier::Liked,
    Tier::Tried,
    Tier::Afforded,
    Tier::Version,
    Tier::Provider,
    Tier::Variant,
    Tier::Root,
    Tier::Refuted,
];

/// Gates of which every way to the goal passes one.
pub(super) struct Cut {
    pub(super) gates: Vec<Gate>,
    /// Whether the first of them is known to lead to the goal on its own.
    pub(super) has_a_whole_way: bool,
}

/// The gates that the searches for one goal have run into.
#[derive(Default)]
pub(super) struct Gates {
    /// Each has its tier and, if the present search has had to stop at it, whether it is open.
    known: FxHashMap<Gate, (Tier, Option<bool>)>,
}

impl Gates {
    pub(super) fn tier(&self, gate: Gate) -> Tier {
        self.known.get(&gate).map_or(Tier::Never, |&(tier, _)| tier)
    }

    /// The tier of a gate that no search need have met.
    pub(super) fn tier_in(&mut self, encoder: &mut Encoder<'_>, gate: Gate) -> Tier {
        let known = self.known.entry(gate);
        known.or_insert_with(|| (encoder.tier_of(gate), None)).0
    }

    pub(super) fn set_tier(&mut self, gate: Gate, tier: Tier) {
        self.known.insert(gate, (tier, None));
    }

    /// Has the next search try these gates first, so that it cuts where they still need another.
    /// Returns whether any of them can open.
    pub(super) fn try_first(&mut self, gates: &[Gate]) -> bool {
        let mut any = false;
        for &gate in gates {
            if (Tier::Earlier..Tier::Refuted).contains(&self.tier(gate)) {
                self.set_tier(gate, Tier::Earlier);
                any = true;
            }
        }
        any
    }

    fn note(&mut self, gate: Gate, is_open: Option<bool>) {
        self.known.entry(gate).and_modify(|it| it.1 = is_open);
    }
}

/// What a trial has changed, so that it can be taken back.
enum Change {
    Reached(Place, How),
    Set(SettingId),
    Met(Gate, Tier),
}

/// The goal, in terms of the map.
#[derive(Default)]
struct Target {
    /// The package or virtual to get to, along edges of `types`.
    name: Option<NameId>,
    types: DepTypes,
    /// Where the route starts, if not at the roots.
    top: Option<Place>,
    /// The route takes none of the build dependencies of this place.
    builder: Option<Place>,
    /// The very node that the goal is about. Only what lies above it can matter.
    place: Option<Place>,
    /// What the goal always depends on.
    below: FxHashSet<NameId>,
    /// The nodes that the working graph has on the route.
    on_route: FxHashSet<NodeId>,
    /// The settings of which one has to be made.
    settings: SmallVec<[SettingId; 2]>,
}

pub(super) struct Search<'s, 'a> {
    encoder: &'s mut Encoder<'a>,
    target: Target,
    /// The only root, if there is just one. An edge to it would close a cycle.
    lone_root: Option<NameId>,
    gates: &'s mut Gates,
    /// Gates below this tier are open, unless they were met earlier and kept shut.
    tier: Tier,
    /// For each name and each of its copies, how it has been reached.
    reached: Vec<SmallVec<[How; 4]>>,
    set: Vec<bool>,
    /// The gates that steps have stopped at, by tier, in the order in which they were met.
    waiting: [Vec<Gate>; Tier::Never as usize],
    /// The places whose steps are to be tried, each with the steps that are.
    work: Vec<(Place, Retry)>,
    changes: Vec<Change>,
    has_arrived: bool,
}

#[derive(Clone, Copy)]
enum Retry {
    All,
    One(usize),
    To(NameId),
}

impl<'s, 'a> Search<'s, 'a> {
    /// A search in which the gates below `tier` are open from the start.
    pub(super) fn new(
        encoder: &'s mut Encoder<'a>,
        goal: Option<Goal<'a>>,
        gates: &'s mut Gates,
        tier: Tier,
    ) -> Self {
        gates.known.values_mut().for_each(|it| it.1 = None);
        let roots = encoder.graph.working.root_nodes();
        let lone_root = roots.first().filter(|&&root| encoder.is_lone_root(root));
        let mut search = Self {
            lone_root: lone_root.map(|&root| encoder.place_of(root).name),
            target: goal.map(|it| encoder.target(it)).unwrap_or_default(),
            encoder,
            gates,
            tier,
            reached: Vec::new(),
            set: Vec::new(),
            waiting: Default::default(),
            work: Vec::new(),
            changes: Vec::new(),
            has_arrived: false,
        };
        search.start();
        search.spread();
        search
    }

    /// `None` if the gates that are open from the start already lead to the goal.
    pub(super) fn cut(mut self) -> Option<Cut> {
        if self.has_arrived {
            return None;
        }
        let (mut gates, mut has_a_whole_way) = (Vec::new(), false);
        for tier in TRIED {
            self.tier = self.tier.max(tier);
            if tier == Tier::Earlier {
                for gate in std::mem::take(&mut self.waiting[tier as usize]) {
                    let arrives = self.try_opening(gate);
                    self.take_back(gate);
                    has_a_whole_way |= arrives;
                    match arrives {
                        true => gates.push(gate),
                        false => self.waiting[tier as usize].push(gate),
                    }
                }
            }
            let mut next = 0;
            while let Some(&gate) = self.waiting[tier as usize].get(next) {
                next += 1;
                if self.try_opening(gate) {
                    self.take_back(gate);
                    gates.push(gate);
                }
            }
        }
        Some(Cut {
            gates,
            has_a_whole_way,
        })
    }

    /// For each setting, whether some step that can be taken makes it.
    pub(super) fn all_that_is_set(self) -> Vec<bool> {
        self.set
    }

    fn start(&mut self) {
        if let Some(top) = self.target.top {
            self.reach(top, START);
        }
        for request in 0..self.encoder.graph.requests.len() {
            let name = match self.encoder.graph.requests[request].root {
                Some(Needed::Package(id)) => self.encoder.graph.packages[id.0].name(),
                Some(Needed::Virtual(id)) => self.encoder.graph.virtuals[id.0].name,
                _ => continue,
            };
            let name = self.encoder.reach.map.id_of(name);
            for copy in 0..self.copies(name) {
                let place = Place { name, copy };
                if self.is_open(Gate::Root(request, place)) {
                    self.reach_root(place);
                }
            }
        }
    }

    fn reach_root(&mut self, place: Place) {
        match self.target.top {
            Some(_) => self.reach(place, IN_GRAPH | BUILT),
            None => self.reach(place, START),
        }
    }

    /// Opens the gate, and returns whether that lets the goal be reached.
    fn try_opening(&mut self, gate: Gate) -> bool {
        self.changes.clear();
        self.gates.note(gate, Some(true));
        match gate {
            Gate::Root(_, place) => self.reach_root(place),
            Gate::Step(place, index) | Gate::Sets(place, index) => {
                self.work.push((place, Retry::One(index)));
            }
            Gate::Copy(from, to, _) => self.work.push((from, Retry::To(to.name))),
            Gate::Shared(place) => self.work.push((place, Retry::All)),
            Gate::Paid(setting) => self.retry_needs(setting),
        }
        self.spread();
        std::mem::take(&mut self.has_arrived)
    }

    /// Shuts the gate that was opened last, and undoes all that followed from it.
    fn take_back(&mut self, gate: Gate) {
        self.work.clear();
        self.gates.note(gate, Some(false));
        while let Some(change) = self.changes.pop() {
            match change {
                Change::Reached(place, before) => self.reached[place.name.0][place.copy] = before,
                Change::Set(setting) => self.set[setting.0] = false,
                Change::Met(gate, tier) => {
                    self.gates.note(gate, None);
                    self.waiting[tier as usize].pop();
                }
            }
        }
    }

    fn is_open(&mut self, gate: Gate) -> bool {
        let known = self.gates.known.entry(gate);
        let (tier, is_open) = known.or_insert_with(|| (self.encoder.tier_of(gate), None));
        if is_open.is_none() && (self.tier..Tier::Never).contains(tier) {
            *is_open = Some(false);
            self.waiting[*tier as usize].push(gate);
            self.changes.push(Change::Met(gate, *tier));
        }
        is_open.unwrap_or(*tier < self.tier)
    }

    /// How many copies the name has. The first call reads its recipe.
    fn copies(&mut self, name: NameId) -> usize {
        if self.reached.len() <= name.0 {
            self.reached.resize(name.0 + 1, SmallVec::new());
        }
        if self.reached[name.0].is_empty() {
            self.reached[name.0] = match self.encoder.subject(name) {
                Subject::Package(id) => {
                    let package = &self.encoder.graph.packages[id.0];
                    let present = Values::below(package.size() as u32).without(&Values::one(0));
                    let start = |copy| match self.encoder.if_cannot_take(id, copy, &present) {
                        Some(Tier::Never) => IMPOSSIBLE,
                        _ => 0,
                    };
                    (0..package.max_copies).map(start).collect()
                }
                _ => smallvec![0],
            };
        }
        self.reached[name.0].len()
    }

    fn reach(&mut self, place: Place, how: How) {
        self.copies(place.name);
        let before = self.reached[place.name.0][place.copy];
        if before | how == before {
            return;
        }
        self.reached[place.name.0][place.copy] |= how;
        self.changes.push(Change::Reached(place, before));
        self.has_arrived |= how & ON_ROUTE != 0
            && self.target.name == Some(place.name)
            && self.target.place.is_none_or(|it| it == place);
        self.work.push((place, Retry::All));
    }

    fn is_set(&self, setting: SettingId) -> bool {
        self.set.get(setting.0) == Some(&true)
    }

    fn note_set(&mut self, setting: SettingId) {
        if !self.is_set(setting) {
            self.set.resize(self.set.len().max(setting.0 + 1), false);
            self.set[setting.0] = true;
            self.changes.push(Change::Set(setting));
            self.retry_needs(setting);
        }
    }

    fn retry_needs(&mut self, setting: SettingId) {
        let setting = &self.encoder.reach.map.settings[setting.0];
        let name = setting.package;
        for (copy, &how) in self.reached.get(name.0).into_iter().flatten().enumerate() {
            if how != 0 && how != IMPOSSIBLE {
                let retry = |&index: &usize| (Place { name, copy }, Retry::One(index));
                self.work.extend(setting.needed_by.iter().map(retry));
            }
        }
    }

    /// Takes every step that is open, until there are no more or the goal is reached.
    fn spread(&mut self) {
        while !self.has_arrived
            && let Some((place, retry)) = self.work.pop()
        {
            if self.target.place == Some(place) || self.target.below.contains(&place.name) {
                continue;
            }
            let steps = self.encoder.steps_from(place.name);
            let how = self.how_to_leave(place);
            let indices = match retry {
                Retry::One(index) => index..index + 1,
                _ => 0..steps.len(),
            };
            for index in indices {
                let step = &steps[index];
                match retry {
                    Retry::To(name) if step.to != name => {}
                    _ => self.try_step(place, how, index, step),
                }
            }
        }
    }

    /// How the steps from a place reach the next.
    fn how_to_leave(&mut self, place: Place) -> How {
        let how = self.reached[place.name.0][place.copy];
        let is_kept_copy =
            self.target.types == KEPT && how & ON_ROUTE != 0 && self.copies(place.name) > 1;
        if is_kept_copy && !self.is_open(Gate::Shared(place)) {
            return how & !(ON_ROUTE | CLEAR);
        }
        let mut passed = 0;
        for (at, knot) in self.encoder.reach.knots.iter().enumerate() {
            let clear = 1 << (CLEAR.trailing_zeros() as usize + at);
            if how & clear == 0 && knot.above.contains(&place.name) {
                return how & !(ON_ROUTE | CLEAR);
            } else if knot.name == place.name {
                passed = clear;
            }
        }
        how & !passed
    }

    fn try_step(&mut self, place: Place, mut how: How, index: usize, step: &Step<'a>) {
        let is_own = matches!(step.kind, StepKind::Own);
        if self.lone_root == Some(step.to) && !is_own {
            return;
        }
        let is_barred = self.target.builder == Some(place) && step.types.contains(DepTypes::BUILD);
        if is_barred || !step.types.intersects(self.target.types) {
            how &= !(ON_ROUTE | CLEAR);
        }
        let language = step.language();
        let is_reused = matches!(step.kind, StepKind::Reused { .. });
        if !is_reused && how & BUILT == 0 {
            return;
        } else if is_reused || language.is_some() {
            how &= !BUILT;
        }
        let is_aside = step.is_aside();
        let sets_goal = !is_own && step.sets.iter().any(|it| self.target.settings.contains(it));
        let serves_goal = how & ON_ROUTE != 0 && self.is_for_the_goal(step);
        let copies = self.reached.get(step.to.0).map_or(&[][..], |it| it);
        let leads_on = !is_aside && (copies.is_empty() || copies.iter().any(|it| it | how != *it));
        let sets_more = !step.sets.iter().all(|&it| self.is_set(it));
        if !(sets_goal || serves_goal || leads_on || sets_more)
            || !step.needs.iter().all(|&it| self.may_have(it))
        {
            return;
        }
        if sets_goal && self.is_open(Gate::Sets(place, index)) {
            self.has_arrived = true;
        }
        if !(is_aside || self.is_open(Gate::Step(place, index))) {
            return;
        }
        self.has_arrived |= serves_goal;
        for &setting in &step.sets {
            self.note_set(setting);
        }
        let copies = if leads_on { self.copies(step.to) } else { 0 };
        for copy in 0..copies {
            let (name, before) = (step.to, self.reached[step.to.0][copy]);
            let to = Place { name, copy };
            let has_choice = copies > 1 || language.is_some();
            if before | how != before
                && (!(has_choice && self.depends_on_choice(to, how, language.is_some()))
                    || self.is_open(Gate::Copy(place, to, language)))
            {
                self.reach(to, how);
            }
        }
    }

    /// Whether it matters that an edge leads to this copy and not to another.
    ///
    /// Every copy offers the same ways, so telling them apart only gives the search more to try. It
    /// is needed where the working model has a copy that its graph does not reach in this way.
    fn depends_on_choice(&mut self, to: Place, how: How, is_compiler: bool) -> bool {
        if self.target.name == Some(to.name) && (is_compiler || self.target.place.is_some()) {
            return true;
        }
        let Some(node) = self.encoder.present_node(to) else {
            return false;
        };
        !self.encoder.graph.working.contains(node)
            || (how & ON_ROUTE != 0 && !self.target.on_route.contains(&node))
    }

    /// Whether the step is an edge of a concrete spec for the virtual that is the goal.
    fn is_for_the_goal(&self, step: &Step<'a>) -> bool {
        let goal = self.target.name;
        goal.is_some_and(|it| step.provides(self.encoder.reach.map.name(it)))
    }

    fn may_have(&mut self, setting: SettingId) -> bool {
        let sources = &self.encoder.reach.map.settings[setting.0].sources;
        sources.iter().any(|&it| self.is_set(it)) || self.is_open(Gate::Paid(setting))
    }
}

impl<'a> Encoder<'a> {
    fn target(&mut self, goal: Goal<'a>) -> Target {
        let mut target = match goal {
            Goal::Kept(name) | Goal::KeptOutsideBuild(name, _) => {
                let name = self.reach.map.id_of(name);
                let has_copies = matches!(self.subject(name),
                    Subject::Package(id) if self.graph.packages[id.0].max_copies > 1);
                Target {
                    name: Some(name),
                    types: KEPT,
                    place: (!has_copies).then_some(Place { name, copy: 0 }),
                    ..Target::default()
                }
            }
            Goal::Present(node) => Target {
                name: Some(self.place_of(node).name),
                types: DepTypes::ALL,
                place: Some(self.place_of(node)),
                ..Target::default()
            },
            Goal::Below { top, name, copy } => Target {
                name: Some(self.reach.map.id_of(name)),
                types: DepTypes::ALL,
                top: Some(self.place_of(top)),
                place: copy.map(|it| self.place_of(it)),
                ..Target::default()
            },
            Goal::Set(id, value) => Target {
                place: Some(self.place_of(self.variants.stated[id.0].node)),
                settings: self.sources_of_value(id, value),
                ..Target::default()
            },
        };
        if let Goal::KeptOutsideBuild(_, node) = goal {
            target.builder = Some(self.place_of(node));
        }
        let tops = match goal {
            Goal::Below { top, .. } => vec![top],
            _ => self.graph.working.root_nodes(),
        };
        target.on_route = self
            .graph
            .working
            .below(&tops, target.types)
            .into_iter()
            .collect();
        let name = target.name.or(target.place.map(|place| place.name));
        target.below = name.map(|it| self.always_below(it)).unwrap_or_default();
        target
    }
}
