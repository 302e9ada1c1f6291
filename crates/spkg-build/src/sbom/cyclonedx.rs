//! Documents in CycloneDX 1.6.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};

use super::license::{self, OwnLicenses};
use super::origin::{Download, Listed};
use super::purl::purl;

/// Refers to what the document is about. Packages are referred to by their hashes.
const SUBJECT: &str = "subject";

/// `digest` is in hexadecimal, and tells this document from all others.
pub(super) fn document(
    name: &str,
    listed: &[Listed],
    roots: &[ConcreteSpec],
    digest: &str,
    created: &str,
) -> Value {
    let running = FxHashSet::from_iter(traverse(roots, Order::Pre, DepTypes::LINK_RUN));
    let components = listed
        .iter()
        .map(|it| component(it, running.contains(it.spec)));
    let mut dependencies = vec![needs(SUBJECT, roots.iter())];
    for Listed { spec, .. } in listed {
        let below = spec.dependencies.iter().map(|edge| &edge.spec);
        dependencies.push(needs(spec.dag_hash(), below));
    }
    // Version 8 of UUIDs is for those that a program makes in a way of its own.
    let [a, b, c, d, e] = [0..8, 8..12, 12..15, 15..18, 18..30].map(|part| &digest[part]);
    let tool =
        json!({ "type": "application", "name": "spkg", "version": env!("CARGO_PKG_VERSION") });
    json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": format!("urn:uuid:{a}-{b}-8{c}-8{d}-{e}"),
        "version": 1,
        "metadata": {
            "timestamp": created,
            "tools": { "components": [tool] },
            "component": { "bom-ref": SUBJECT, "type": "application", "name": name },
        },
        "components": components.collect::<Value>(),
        "dependencies": dependencies,
    })
}

fn needs<'a>(reference: &str, needed: impl Iterator<Item = &'a ConcreteSpec>) -> Value {
    let mut hashes: Vec<_> = needed.map(ConcreteSpec::dag_hash).collect();
    hashes.sort_unstable();
    hashes.dedup();
    json!({ "ref": reference, "dependsOn": hashes })
}

fn component(Listed { spec, origin }: &Listed, is_running: bool) -> Value {
    let version = spec.version.to_string();
    let mut component = entry(
        "library",
        &spec.name,
        &origin.source,
        origin.homepage.as_deref(),
    );
    component["bom-ref"] = spec.dag_hash().into();
    component["purl"] = purl(&spec.name, &version, &origin.source).into();
    component["version"] = version.into();
    component["scope"] = if is_running { "required" } else { "excluded" }.into();
    if let Some(supplier) = &origin.supplier {
        let name = supplier.trim_start_matches("Organization:");
        component["supplier"] = json!({ "name": name.trim_start_matches("Person:").trim() });
    }
    if let Some(expression) = license::expression(&origin.licenses, &mut OwnLicenses::new()) {
        component["licenses"] =
            json!([{ "expression": expression, "acknowledgement": "declared" }]);
    }
    if spec.is_external() {
        component["properties"] = json!([{ "name": "spkg:external", "value": "true" }]);
    }
    if !origin.patches.is_empty() {
        component["pedigree"] =
            json!({ "patches": origin.patches.iter().map(patch).collect::<Value>() });
    }
    // A pedigree has no place for the name or the checksum of a patch.
    let parts = origin.patches.iter().chain(&origin.resources);
    let mut parts: Vec<_> = parts.map(|it| entry("file", &it.name, it, None)).collect();
    if !parts.is_empty() {
        for (number, part) in (1..).zip(&mut parts) {
            part["bom-ref"] = format!("{}-{number}", spec.dag_hash()).into();
        }
        component["components"] = parts.into();
    }
    component
}

fn patch(patch: &Download) -> Value {
    match &patch.url {
        Some(url) => json!({ "type": "unofficial", "diff": { "url": url } }),
        None => json!({ "type": "unofficial" }),
    }
}

fn entry(kind: &str, name: &str, download: &Download, homepage: Option<&str>) -> Value {
    let sum = download
        .sum()
        .filter(|(algorithm, _)| *algorithm != "SHA224");
    let hashes =
        sum.map(|(kind, sum)| json!({ "alg": kind.replace("SHA", "SHA-"), "content": sum }));
    let place = if download.tool.is_some() {
        "vcs"
    } else {
        "source-distribution"
    };
    let links = [(place, download.url.as_deref()), ("website", homepage)];
    let links = links.map(|(kind, url)| url.map(|url| json!({ "type": kind, "url": url })));
    json!({
        "type": kind,
        "name": name,
        "hashes": hashes.into_iter().collect::<Value>(),
        "externalReferences": links.into_iter().flatten().collect::<Value>(),
    })
}
