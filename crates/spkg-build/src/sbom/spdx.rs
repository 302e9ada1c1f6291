//! Documents in SPDX 2.3.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};
use spkg_spec::{ConcreteSpec, DepTypes};

use super::license::{self, OwnLicenses, identifier};
use super::origin::{Download, Listed};
use super::purl::purl;

const DOCUMENT: &str = "SPDXRef-DOCUMENT";
const UNKNOWN: &str = "NOASSERTION";

/// The content of a document.
#[derive(Default)]
pub(super) struct Document {
    packages: Vec<Value>,
    relationships: Vec<Value>,
    licenses: OwnLicenses,
}

impl Document {
    /// `with_parts` lists each patch and resource too, as a package.
    pub(super) fn new(listed: &[Listed], roots: &[ConcreteSpec], with_parts: bool) -> Self {
        let (mut document, ids) = (Self::default(), identifiers(listed));
        for id in roots.iter().filter_map(|root| ids.get(root)) {
            document.relate(DOCUMENT, "DESCRIBES", id);
        }
        for package in listed {
            let id = &ids[package.spec];
            document.add_package(id, package);
            for edge in &package.spec.dependencies {
                let other = &ids[&edge.spec];
                if edge.deptypes.intersects(DepTypes::LINK_RUN) {
                    document.relate(id, "DEPENDS_ON", other);
                } else if edge.deptypes.contains(DepTypes::TEST) {
                    document.relate(other, "TEST_DEPENDENCY_OF", id);
                } else {
                    document.relate(other, "BUILD_DEPENDENCY_OF", id);
                }
            }
            if with_parts {
                document.add_parts(id, "patch", &package.origin.patches, "PATCH_APPLIED");
                document.add_parts(id, "resource", &package.origin.resources, "CONTAINED_BY");
            }
        }
        document
    }

    pub(super) fn finish(self, name: &str, namespace: &str, created: &str) -> Value {
        let own = self.licenses.iter().map(|(id, words)| {
            let text = format!("The package's recipe names its licence as: {words}");
            json!({ "licenseId": id, "name": words, "extractedText": text })
        });
        let mut document = json!({
            "spdxVersion": "SPDX-2.3",
            "dataLicense": "CC0-1.0",
            "SPDXID": DOCUMENT,
            "name": name,
            "documentNamespace": namespace,
            "creationInfo": {
                "created": created,
                "creators": [concat!("Tool: spkg-", env!("CARGO_PKG_VERSION"))],
            },
            "hasExtractedLicensingInfos": own.collect::<Value>(),
        });
        document["packages"] = self.packages.into();
        document["relationships"] = self.relationships.into();
        document
    }

    fn add_package(&mut self, id: &str, Listed { spec, origin }: &Listed) {
        let version = spec.version.to_string();
        let mut package = entry(id, &spec.name, &origin.source);
        package["externalRefs"] = json!([{
            "referenceCategory": "PACKAGE-MANAGER",
            "referenceType": "purl",
            "referenceLocator": purl(&spec.name, &version, &origin.source),
        }]);
        package["versionInfo"] = version.into();
        package["supplier"] = match origin.supplier.as_deref() {
            Some(it) if it.starts_with("Person:") || it.starts_with("Organization:") => it.into(),
            Some(name) => format!("Organization: {name}").into(),
            None => UNKNOWN.into(),
        };
        let declared = license::expression(&origin.licenses, &mut self.licenses);
        package["licenseDeclared"] = declared.as_deref().unwrap_or(UNKNOWN).into();
        package["licenseConcluded"] = UNKNOWN.into();
        if let Some(homepage) = origin.homepage.as_ref().filter(|it| is_spdx_url(it)) {
            package["homepage"] = homepage.as_str().into();
        }
        let kind = if spec.is_external() {
            "external"
        } else {
            "spec"
        };
        package["comment"] = format!("The {kind} with the hash {}", spec.dag_hash()).into();
        self.packages.push(package);
    }

    fn add_parts(&mut self, owner: &str, kind: &str, parts: &[Download], relation: &str) {
        for (number, part) in (1..).zip(parts) {
            let id = format!("{owner}-{kind}-{number}");
            let name = if part.name.is_empty() {
                kind
            } else {
                &part.name
            };
            self.packages.push(entry(&id, name, part));
            self.relate(&id, relation, owner);
        }
    }

    fn relate(&mut self, first: &str, relation: &str, second: &str) {
        self.relationships.push(json!({
            "spdxElementId": first,
            "relationshipType": relation,
            "relatedSpdxElement": second,
        }));
    }
}

/// Spack's identifier for each package, with the hash added to one that is taken.
fn identifiers<'a>(listed: &[Listed<'a>]) -> FxHashMap<&'a ConcreteSpec, String> {
    let mut taken = FxHashSet::default();
    let identify = |&Listed { spec, .. }: &Listed<'a>| {
        let id = identifier(&format!("SPDXRef-PACKAGE-{}-{}", spec.name, spec.version));
        match taken.insert(id.clone()) {
            true => (spec, id),
            false => (spec, format!("{id}-{}", spec.dag_hash())),
        }
    };
    listed.iter().map(identify).collect()
}

fn entry(id: &str, name: &str, download: &Download) -> Value {
    let sum = |(algorithm, sum)| json!({ "algorithm": algorithm, "checksumValue": sum });
    let mut entry = json!({
        "SPDXID": id,
        "name": name,
        "downloadLocation": UNKNOWN,
        "filesAnalyzed": false,
        "checksums": download.sum().map(sum).into_iter().collect::<Value>(),
    });
    match download.url.as_deref().zip(download.location()) {
        Some((url, location)) if is_spdx_url(url) => entry["downloadLocation"] = location.into(),
        Some((_, location)) => entry["sourceInfo"] = format!("Downloaded from {location}").into(),
        None => {}
    }
    entry
}

/// SPDX's validator takes no bucket, no numeric address and no host without a domain.
fn is_spdx_url(url: &str) -> bool {
    const SCHEMES: [&str; 7] = ["ftp", "git", "http", "https", "sftp", "ssh", "svn"];
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let host = rest.split(['/', ':']).next().unwrap_or_default();
    let is_word = |end: &str| end.len() > 1 && end.bytes().all(|it| it.is_ascii_alphabetic());
    SCHEMES.contains(&scheme) && host.rsplit_once('.').is_some_and(|(_, end)| is_word(end))
}
