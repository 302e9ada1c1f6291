//! Stand-ins for a registry and a bucket, which keep their files in memory and can be made to fail.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use spkg_fetch::Algorithm;
use spkg_test::server::{Request, Server, response};

use super::KEY_ID;

/// `me:made-up-password` in base 64.
pub(super) const LOGIN: &str = "bWU6bWFkZS11cC1wYXNzd29yZA==";
/// How many entries a page of a listing has.
const PAGE: usize = 2;
/// How many requests a token is good for.
const TOKEN_USES: usize = 3;

type Files = BTreeMap<String, Vec<u8>>;
type Hook = Arc<dyn Fn(&Request) -> Option<Vec<u8>> + Send + Sync>;

pub(super) struct StandIn {
    pub(super) server: Server,
    pub(super) files: Arc<Mutex<Files>>,
    hook: Arc<Mutex<Hook>>,
}

impl StandIn {
    fn start(answer: impl Fn(&Request, &mut Files) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let files = Arc::<Mutex<Files>>::default();
        let hook = Arc::new(Mutex::<Hook>::new(Arc::new(|_| None)));
        let (own_files, own_hook) = (Arc::clone(&files), Arc::clone(&hook));
        let server = Server::answering(move |request| {
            let hook = Arc::clone(&own_hook.lock().unwrap());
            hook(request).unwrap_or_else(|| answer(request, &mut own_files.lock().unwrap()))
        });
        Self {
            server,
            files,
            hook,
        }
    }

    /// From now on, `hook` may answer a request in the server's place.
    pub(super) fn intercept(
        &self,
        hook: impl Fn(&Request) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) {
        *self.hook.lock().unwrap() = Arc::new(hook);
    }

    /// Fails the first request of each method for each path, with 429, 500 and 503 in turn.
    pub(super) fn be_busy(&self) {
        let seen = Mutex::new(std::collections::HashSet::new());
        self.intercept(move |request| {
            let status = ["429 Slow", "500 Oops", "503 Busy"][request.number % 3];
            let is_new = seen
                .lock()
                .unwrap()
                .insert((request.method().to_owned(), request.path()));
            is_new.then(|| response(&format!("{status}\r\nRetry-After: 0"), b""))
        });
    }

    pub(super) fn count(&self, part: &str) -> usize {
        self.server
            .requests()
            .iter()
            .filter(|head| head.contains(part))
            .count()
    }

    /// A registry that gives short-lived tokens for [`LOGIN`].
    pub(super) fn registry() -> Self {
        let uses = Mutex::new(HashMap::new());
        Self::start(move |request, files| {
            let (mut uses, proof) = (uses.lock().unwrap(), request.header("authorization"));
            if request.path() == "token" {
                if proof != Some(&format!("Basic {LOGIN}")) {
                    return response("401 No", b"");
                }
                uses.insert(format!("Bearer t{}", request.number), TOKEN_USES);
                return response(
                    "200 OK",
                    format!(r#"{{"token": "t{}"}}"#, request.number).as_bytes(),
                );
            }
            match proof.and_then(|proof| uses.get_mut(proof)) {
                Some(left @ 1..) => *left -= 1,
                _ => {
                    let realm = format!("http://{}/token", request.header("host").unwrap());
                    let challenge =
                        format!(r#"Bearer realm="{realm}",scope="repository:x:pull,push""#);
                    return response(&format!("401 No\r\nWWW-Authenticate: {challenge}"), b"");
                }
            }
            registry_answer(request, files)
        })
    }

    /// The bucket `bucket`. It looks at the id of the key, and not at signatures.
    pub(super) fn bucket() -> Self {
        Self::start(|request, files| {
            if !parameter(request, "X-Amz-Credential").is_some_and(|it| it.starts_with(KEY_ID)) {
                return s3_error("403 No", "InvalidAccessKeyId");
            }
            let key = request.path().strip_prefix("bucket/").unwrap().to_owned();
            match parameter(request, "prefix") {
                Some(prefix) => {
                    object_listing(&prefix, parameter(request, "continuation-token"), files)
                }
                None => object_answer(request, key, files),
            }
        })
    }
}

pub(super) fn s3_error(status: &str, code: &str) -> Vec<u8> {
    response(
        status,
        format!("<Error><Code>{code}</Code></Error>").as_bytes(),
    )
}

pub(super) fn parameter(request: &Request, name: &str) -> Option<String> {
    let mut pairs = request.target().split_once('?')?.1.split('&');
    let value = pairs.find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
    Some(value.replace("%2F", "/").replace("%3A", ":"))
}

fn file_answer(request: &Request, key: String, files: &mut Files) -> Vec<u8> {
    let content = match request.method() {
        "PUT" => {
            files.insert(key, request.body.clone());
            return response("201 Created", b"");
        }
        "DELETE" => files.remove(&key).map(|_| Vec::new()),
        _ => files.get(&key).cloned(),
    };
    content.map_or(response("404 No", b""), |content| {
        response("200 OK", &content)
    })
}

/// As [`file_answer`], with the tags and the conditional writes of S3.
fn object_answer(request: &Request, key: String, files: &mut Files) -> Vec<u8> {
    let sum = |content: &Vec<u8>| format!("\"{}\"", Algorithm::Sha256.sum(&content[..]).unwrap());
    let tag = files.get(&key).map(sum);
    let (wanted, unwanted) = (request.header("if-match"), request.header("if-none-match"));
    match (request.method(), &tag) {
        ("HEAD", Some(tag)) => response(&format!("200 OK\r\nETag: {tag}"), b""),
        ("PUT", None) if wanted.is_some() => s3_error("404 No", "NoSuchKey"),
        ("PUT", Some(tag)) if unwanted.is_some() || wanted.is_some_and(|it| it != tag) => {
            s3_error("412 No", "PreconditionFailed")
        }
        _ => file_answer(request, key, files),
    }
}

fn registry_answer(request: &Request, files: &mut Files) -> Vec<u8> {
    let path = request.path();
    if let Some(repository) = path.strip_suffix("tags/list") {
        let (folder, last) = (
            format!("{repository}manifests/"),
            parameter(request, "last"),
        );
        let tags = files.keys().filter_map(|key| key.strip_prefix(&folder));
        let page: Vec<_> = tags
            .filter(|tag| Some(*tag) > last.as_deref())
            .take(PAGE)
            .collect();
        let link = page
            .get(PAGE - 1)
            .map(|last| format!("\r\nLink: </{path}?last={last}>; rel=\"next\""));
        let body = serde_json::json!({ "tags": page }).to_string();
        return response(
            &format!("200 OK{}", link.unwrap_or_default()),
            body.as_bytes(),
        );
    }
    let key = match (request.method(), parameter(request, "digest")) {
        ("POST", _) => return response(&format!("202 Go on\r\nLocation: /{path}1?state=x"), b""),
        (_, Some(digest)) => path.replace("uploads/1", &digest),
        ("DELETE", _) => {
            let is_meant =
                |content: &[u8]| path.ends_with(&Algorithm::Sha256.sum(content).unwrap());
            files.iter().find(|(_, it)| is_meant(it)).unwrap().0.clone()
        }
        _ => path,
    };
    file_answer(request, key, files)
}

fn object_listing(prefix: &str, last: Option<String>, files: &Files) -> Vec<u8> {
    let keys = files
        .keys()
        .filter(|key| key.starts_with(prefix) && Some(*key) > last.as_ref());
    let page: Vec<_> = keys.take(PAGE).collect();
    let mut body = String::from("<ListBucketResult>");
    for key in &page {
        body += &format!("<Contents><Key>{key}</Key></Contents>");
    }
    if let Some(last) = page.get(PAGE - 1) {
        body += &format!(
            "<IsTruncated>true</IsTruncated><NextContinuationToken>{last}</NextContinuationToken>"
        );
    }
    response("200 OK", (body + "</ListBucketResult>").as_bytes())
}
