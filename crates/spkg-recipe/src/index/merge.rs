//! Turns a recipe's directives into its data, merging and ordering them as Spack does.
//!
//! Spack files most directives under their condition, in the order in which each condition first
//! appears. Answers and hashes depend on that order, so it is kept.

use std::time::SystemTime;

use smol_str::SmolStr;
use spkg_python::Failure;
use spkg_spec::{DepTypes, Name, ParseError, Spec, Version};

use super::described::{
    Call, DependencyCall, Described, Directive, PatchCall, SourcePiece, VersionCall, When,
};
use super::parsing::{Complaint, Ordered, SpecCache};
use super::stamp::{Stamp, digest_of_path};
use super::stored::{Code, Condition, HashSource, PatchFile, Piece, StoredRecipe};
use super::variants::VariantTable;
use crate::{
    Conflict, DeclaredVersion, Dependency, Details, Era, Extendee, Generation, LANGUAGES, License,
    Location, MatchVariants, Patch, PatchDetails, PatchLocation, Provided, ProvidedTogether,
    Recipe, Redistribution, Repository, Requirement, Resource, SharedSpec, Splice,
};

pub(super) struct Merged {
    pub(super) stored: StoredRecipe,
    pub(super) details: Details,
    pub(super) source: HashSource,
}

pub(super) fn merge(
    described: Described,
    (name, repository): (&Name, &Repository),
    specs: &mut SpecCache,
) -> Result<Merged, Failure> {
    let recipe = Recipe {
        name: name.clone(),
        namespace: repository.namespace.clone(),
        files: described.files,
        line: described.line,
        generation: repository.generation(),
        tags: described.tags,
        has_code: described.has_code,
        has_runtime_rules: described.has_runtime_rules,
        has_external_prefix: described.has_external_prefix,
        ..Recipe::default()
    };
    let details = Details {
        about: described.about,
        ..Details::default()
    };
    let mut merger = Merger {
        recipe,
        details,
        specs,
        era: repository.era,
        tables: Tables::default(),
    };

    // Spack runs every `depends_on` before the first `extends`.
    let mut calls = described.directives;
    calls.sort_by_key(|call| matches!(call.directive, Directive::Extends(_)));
    for call in calls {
        let at = Location {
            file: call.file,
            line: call.line,
        };
        merger.apply(call, at).map_err(|complaint| {
            let place = merger.recipe.place(at);
            Failure::at(place.file, Some(place.line), complaint)
        })?;
    }
    Ok(merger.finish(described.source))
}

#[derive(Default)]
struct Tables {
    versions: Ordered<Version, (DeclaredVersion, String)>,
    variants: VariantTable,
    dependencies: Ordered<SharedSpec, Vec<Dependency>>,
    extendees: Ordered<Option<Name>, Extendee>,
    splices: Ordered<SharedSpec, Splice>,
    patch_files: Vec<PatchFile>,
}

struct Merger<'a> {
    recipe: Recipe,
    details: Details,
    tables: Tables,
    specs: &'a mut SpecCache,
    era: Era,
}

impl Merger<'_> {
    fn apply(&mut self, call: Call, at: Location) -> Result<(), Complaint> {
        let Some(when) = self.specs.conjunction(&call.when)? else {
            return Ok(());
        };
        match call.directive {
            Directive::Version(version) => self.version(version, at)?,
            Directive::Variant(variant) => {
                self.tables.variants.add(variant, when, at, self.specs)?
            }
            Directive::DependsOn(dependency) => self.depends_on(dependency, when, at)?,
            Directive::Extends(dependency) => self.extends(dependency, when, at)?,
            Directive::Provides { specs } => self.provides(&specs, when.to_spec(), at)?,
            Directive::Patch(patch) => {
                let patch = self.patch(patch, when.to_spec(), at);
                self.recipe.patches.push(patch);
            }
            Directive::Conflicts { spec, message } => {
                let spec = self.specs.shared(&spec)?;
                self.recipe.conflicts.push(Conflict {
                    when,
                    spec,
                    message,
                    at,
                });
            }
            Directive::Requires {
                specs,
                policy,
                message,
            } => {
                let specs = self.parse_all(&specs)?;
                self.recipe.requirements.push(Requirement {
                    when: when.to_spec(),
                    specs,
                    policy,
                    message,
                    at,
                });
            }
            Directive::CanSplice {
                spec,
                match_variants,
            } => {
                let match_variants = match match_variants {
                    None => MatchVariants::None,
                    Some(names) if names == ["*"] => MatchVariants::All,
                    Some(names) => MatchVariants::Named(names),
                };
                let target = self.specs.parse(&spec)?;
                self.tables.splices.insert(
                    when.clone(),
                    Splice {
                        when: when.to_spec(),
                        target,
                        match_variants,
                        at,
                    },
                );
            }
            Directive::Resource {
                name,
                url,
                checksum,
                destination,
            } => {
                self.details.resources.push(Resource {
                    when: when.to_spec(),
                    name,
                    url,
                    checksum,
                    destination,
                });
            }
            Directive::License { identifier } => {
                self.details.licenses.push(License {
                    when: when.to_spec(),
                    identifier,
                });
            }
            Directive::Redistribute { source, binary } => {
                self.details.redistribution.push(Redistribution {
                    when: when.to_spec(),
                    source,
                    binary,
                });
            }
            Directive::Maintainers { names } => self.details.about.maintainers.extend(names),
        }
        Ok(())
    }

    fn parse_all(&mut self, texts: &[SmolStr]) -> Result<Vec<Spec>, ParseError> {
        texts.iter().map(|text| self.specs.parse(text)).collect()
    }

    /// A version that is declared again keeps its place, and takes the later keywords.
    fn version(&mut self, call: VersionCall, at: Location) -> Result<(), Complaint> {
        let VersionCall {
            preferred,
            deprecated,
            checksummed,
            needs_commit,
            commit,
            ..
        } = call;
        let slot = self.tables.versions.entry(Version::parse(&call.version)?);
        let version = slot.key().clone();
        let declared = DeclaredVersion {
            version,
            preferred,
            deprecated,
            checksummed,
            needs_commit,
            commit,
            at,
        };
        slot.insert_entry((declared, call.source_id));
        Ok(())
    }

    fn depends_on(
        &mut self,
        call: DependencyCall,
        when: SharedSpec,
        at: Location,
    ) -> Result<(), Complaint> {
        let spec = self.specs.shared(&call.spec)?;
        self.check_dependency(&spec)?;
        let types = DepTypes::from_names(&call.types)?;
        let patches = self.patches_for_dependency(call.patches)?;
        let siblings = self.tables.dependencies.entry(when.clone()).or_default();
        match siblings
            .iter_mut()
            .find(|earlier| earlier.spec.name == spec.name)
        {
            Some(earlier) => {
                // Blame the directive that says something, rather than one that a build system adds.
                if earlier.spec.is_unconstrained() && !spec.is_unconstrained() {
                    earlier.at = at;
                }
                earlier
                    .spec
                    .to_mut()
                    .constrain(&spec.without_dependencies())
                    .map_err(|conflict| {
                        format!(
                            "`{spec}` contradicts the dependency on `{}`: {conflict}",
                            earlier.spec
                        )
                    })?;
                earlier.types |= types;
                earlier.patches.extend(patches);
            }
            None => siblings.push(Dependency {
                when,
                spec,
                types,
                patches,
                at,
            }),
        }
        Ok(())
    }

    fn check_dependency(&self, spec: &Spec) -> Result<(), Complaint> {
        let is_indirect = spec.dependencies.iter().any(|edge| !edge.direct);
        match &spec.name {
            None => Err(format!("the dependency `{spec}` names no package").into()),
            Some(name) if *name == self.recipe.name => {
                Err("a package cannot depend on itself".into())
            }
            _ if is_indirect && self.recipe.generation == Generation::Current => Err(format!(
                "`^` is not allowed in the dependency `{spec}`: split it in two"
            )
            .into()),
            _ => Ok(()),
        }
    }

    fn patches_for_dependency(&mut self, calls: Vec<Call>) -> Result<Vec<Patch>, Complaint> {
        let mut patches = Vec::new();
        for Call {
            file,
            line,
            when,
            directive,
        } in calls
        {
            if let (Some(when), Directive::Patch(patch)) =
                (self.specs.conjunction(&when)?, directive)
            {
                patches.push(self.patch(patch, when.to_spec(), Location { file, line }));
            }
        }
        Ok(patches)
    }

    fn extends(
        &mut self,
        call: DependencyCall,
        when: SharedSpec,
        at: Location,
    ) -> Result<(), Complaint> {
        let spec = self.specs.parse(&call.spec)?;
        self.depends_on(call, when.clone(), at)?;
        let needs_environment = spec.name_or_empty() == "python"
            && self.recipe.name != "python-venv"
            && self.era >= Era::PYTHON_VENV;
        if needs_environment {
            let types = vec!["build".into(), "run".into()];
            let call = DependencyCall {
                spec: "python-venv".into(),
                types,
                patches: Vec::new(),
            };
            self.depends_on(call, when.clone(), at)?;
        }
        let when = when.to_spec();
        self.tables
            .extendees
            .insert(spec.name.clone(), Extendee { when, spec, at });
        Ok(())
    }

    fn provides(&mut self, texts: &[SmolStr], when: Spec, at: Location) -> Result<(), Complaint> {
        let specs = self.parse_all(texts)?;
        let mut virtuals: Vec<Name> = specs.iter().filter_map(|spec| spec.name.clone()).collect();
        if virtuals.len() < specs.len() || virtuals.contains(&self.recipe.name) {
            return Err(
                "`provides` must name virtual packages, other than the package itself".into(),
            );
        }
        if virtuals.len() > 1 {
            virtuals.sort();
            virtuals.dedup();
            self.recipe.provided_together.push(ProvidedTogether {
                when: when.clone(),
                virtuals,
                at,
            });
        }
        for spec in specs {
            let provided = &mut self.recipe.provided;
            if !provided
                .iter()
                .any(|earlier| earlier.when == when && earlier.spec == spec)
            {
                provided.push(Provided {
                    when: when.clone(),
                    spec,
                    at,
                });
            }
        }
        Ok(())
    }

    /// A missing file is not reported here but on decoding, so that it may appear later.
    fn patch(&mut self, call: PatchCall, when: Spec, at: Location) -> Patch {
        let order = self.details.patches.len() as u32;
        let (location, sha256) = if call.candidates.is_empty() {
            let owner = self.recipe.name.clone();
            let location = PatchLocation::Url {
                url: call.source,
                archive_sha256: call.archive_sha256,
                owner,
            };
            (location, call.sha256.unwrap_or_default())
        } else {
            self.patch_file(call.candidates, order, at)
        };
        let PatchCall {
            level,
            working_dir,
            reverse,
            ..
        } = call;
        self.details.patches.push(PatchDetails {
            location,
            sha256: sha256.clone(),
            level,
            working_dir,
            reverse,
        });
        Patch {
            when,
            sha256,
            order,
            at,
        }
    }

    fn patch_file(
        &mut self,
        candidates: Vec<std::path::PathBuf>,
        order: u32,
        at: Location,
    ) -> (PatchLocation, SmolStr) {
        let mut stamps = Vec::new();
        let found = candidates.iter().find_map(|path| {
            let read_at = SystemTime::now();
            let digest = digest_of_path(path);
            stamps.push(Stamp::after_reading(path, digest.as_deref(), read_at));
            Some((path.clone(), digest?.into()))
        });
        if found.is_none() {
            stamps.clear();
        }
        self.tables.patch_files.push(PatchFile {
            order,
            at,
            candidates,
            stamps,
        });
        let (path, sha256) = found.unwrap_or_default();
        (PatchLocation::File(path), sha256)
    }

    fn finish(self, source: Vec<SourcePiece>) -> Merged {
        let Self {
            mut recipe,
            mut details,
            tables,
            specs,
            era,
            ..
        } = self;
        let source_ids;
        (recipe.versions, source_ids) = tables.versions.into_values().unzip();
        (recipe.variants, details.variants) = tables.variants.finish();
        recipe.dependencies = tables.dependencies.into_values().flatten().collect();
        recipe.extendees = tables.extendees.into_values().collect();
        recipe.splices = tables.splices.into_values().collect();
        for dependency in &mut recipe.dependencies {
            group_by_condition(&mut dependency.patches, |patch| &patch.when);
        }
        group_by_condition(&mut recipe.patches, |patch| &patch.when);
        group_by_condition(&mut recipe.conflicts, |conflict| &conflict.when);
        group_by_condition(&mut recipe.requirements, |requirement| &requirement.when);
        group_by_condition(&mut recipe.provided, |provided| &provided.when);
        group_by_condition(&mut recipe.provided_together, |together| &together.when);
        group_by_condition(&mut details.resources, |resource| &resource.when);

        imply_languages(&mut recipe, era);
        details.about.maintainers.sort();
        details.about.maintainers.dedup();

        let pieces = source
            .into_iter()
            .map(|piece| parse_piece(piece, specs))
            .collect();
        let stored = StoredRecipe {
            recipe,
            patch_files: tables.patch_files,
        };
        Merged {
            stored,
            details,
            source: HashSource {
                source_ids,
                code: Code::new(pieces),
            },
        }
    }
}

/// Until compilers were dependencies, a recipe got them all, whatever it declared. One of API v1
/// over a newer `builtin` is taken to be that old if it declares no language.
fn imply_languages(recipe: &mut Recipe, era: Era) {
    let is_language = |each: &Dependency| LANGUAGES.contains(&each.spec.name_or_empty());
    recipe.implies_languages = recipe.generation == Generation::Legacy
        && recipe.has_code
        && (era < Era::COMPILER_NODES || !recipe.dependencies.iter().any(is_language));
    if recipe.implies_languages {
        let at = Location {
            file: 0,
            line: recipe.line,
        };
        recipe.dependencies.retain(|each| !is_language(each));
        recipe
            .dependencies
            .extend(LANGUAGES.map(|language| Dependency {
                spec: Spec::named(language).into(),
                types: DepTypes::BUILD,
                at,
                ..Dependency::default()
            }));
    }
}

/// Brings items with equal conditions together, at the place of the first.
fn group_by_condition<T>(items: &mut Vec<T>, condition: impl Fn(&T) -> &Spec) {
    if items.len() < 3 {
        return;
    }
    let mut seen = Ordered::default();
    let group_of = |item| seen.insert_full(condition(item), ()).0;
    let groups: Vec<usize> = items.iter().map(group_of).collect();
    let mut grouped: Vec<_> = groups.into_iter().zip(items.drain(..)).collect();
    grouped.sort_by_key(|(group, _)| *group);
    items.extend(grouped.into_iter().map(|(_, item)| item));
}

fn parse_piece(piece: SourcePiece, specs: &mut SpecCache) -> Piece {
    let parse = |condition| match condition {
        Some(When::Known(holds)) => Condition::Known(holds),
        Some(When::Spec(text)) => specs
            .parse(&text)
            .map_or(Condition::Unknown, |spec| Condition::Spec(Box::new(spec))),
        None => Condition::Unknown,
    };
    let conditions = piece.conditions.into_iter().map(parse).collect();
    Piece {
        text: piece.text,
        method: piece.method,
        conditions,
    }
}
