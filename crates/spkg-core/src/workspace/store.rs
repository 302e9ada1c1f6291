//! The store that the configuration names.

use std::sync::Arc;

use crate::Result;
use spkg_config::{Audience, Config, Padding};
use spkg_store::{Access, Layout, PermissionRules, Permissions, Store, StoreSettings};

use super::Workspace;

impl Workspace {
    /// The install tree and its upstreams. Nothing is read or created yet.
    pub fn store(&self) -> Result<&Store> {
        self.store.get(|| {
            let mut settings = store_settings(self.config()?)?;
            settings.cache = Some(self.cache()?.join("stores"));
            // The store outlives any borrow of this workspace. The other reads nothing until asked.
            let other = self.with_settings([]);
            settings.layout = settings.layout.with_attributes(Arc::new(move |spec, path| {
                let ask = || -> Result<_> { Ok(other.recipes()?.attribute(spec, path)?) };
                ask().map_err(|error| format!("{error:#}"))
            }));
            let store = Store::new(settings);
            for root in store.missing_upstreams() {
                self.reporter().warn(format_args!(
                    "the upstream `{}` has no database",
                    root.display()
                ));
            }
            Ok(store)
        })
    }
}

pub fn store_settings(config: &Config) -> Result<StoreSettings> {
    let settings = config.settings()?;
    let upstreams = config.upstreams()?.into_iter();
    Ok(StoreSettings {
        layout: layout(config)?,
        upstreams: upstreams.map(|upstream| upstream.install_tree).collect(),
        locks: settings.locks,
        database_timeout: Some(settings.db_lock_timeout).filter(|time| !time.is_zero()),
        permissions: permissions(config)?,
        cache: None,
    })
}

fn layout(config: &Config) -> Result<Layout> {
    let settings = config.settings()?;
    let tree = &settings.install_tree;
    let mut layout = Layout::new(&tree.root).padded_to(match tree.padded_length {
        Padding::None => 0,
        Padding::Longest => spkg_store::LONGEST_PADDED_ROOT,
        Padding::To(length) => length,
    });
    for (condition, format) in &tree.projections.rules {
        layout = layout.with_projection(Some(condition.clone()), format);
    }
    if let Some(format) = &tree.projections.all {
        layout = layout.with_projection(None, format);
    }
    Ok(match settings.install_hash_length {
        Some(length) => layout.with_hash_length(length),
        None => layout,
    })
}

fn permissions(config: &Config) -> Result<PermissionRules> {
    let (packages, allow_sgid) = (config.packages()?, config.settings()?.allow_sgid);
    let access = |audience| match audience {
        Audience::User => Access::User,
        Audience::Group => Access::Group,
        Audience::World => Access::World,
    };
    let of = |name: &str| {
        let written = packages.permissions(name);
        Permissions {
            read: written.read.map_or(Access::World, access),
            write: written.write.map_or(Access::User, access),
            group: written.group,
            allow_sgid,
        }
    };
    let own = packages
        .by_name
        .keys()
        .map(|name| (name.to_string(), of(name)));
    Ok(PermissionRules {
        all: of("all"),
        packages: own.collect(),
    })
}
