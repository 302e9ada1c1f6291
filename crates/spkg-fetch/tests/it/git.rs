use std::fs;
use std::path::Path;
use std::process::Command;

use spkg_fetch::{Ancestry, Error, Git, GitSource, Network, Revision, Source, Sources, Submodules};

use crate::server::{Server, response};
use crate::support::{Site, package, read, write};

fn git(folder: &Path, arguments: &str) -> String {
    let identity =
        "-c user.name=test -c user.email=test@example.invalid -c protocol.file.allow=always";
    let output = Command::new("git")
        .current_dir(folder)
        .args(identity.split(' '))
        .args(arguments.split(' '))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "git {arguments}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn commit(folder: &Path, name: &str, text: &str) -> String {
    write(&folder.join(name), text);
    if !folder.join(".git").exists() {
        git(folder, "init -b main");
    }
    git(folder, "add -A");
    git(folder, "commit -m change");
    git(folder, "rev-parse HEAD")
}

/// A repository whose file `a` says `one` (tag `v1.0`), `two` and `three`, and those commits.
fn upstream(site: &Site) -> (GitSource, [String; 3]) {
    let folder = site.path("project");
    let commits = ["one", "two", "three"].map(|text| commit(&folder, "a", text));
    git(&folder, &format!("tag -a -m release v1.0 {}", commits[0]));
    (
        GitSource {
            url: site.url("project"),
            ..GitSource::default()
        },
        commits,
    )
}

fn at_commit(source: &GitSource, commit: &str) -> Sources {
    package(Source::Git(GitSource {
        commit: Some(commit.to_owned()),
        ..source.clone()
    }))
}

#[test]
fn nothing_is_read_as_an_option() {
    let mut site = Site::new();
    site.settings.allow_unverified = true;
    let (client, option) = (Git::new(&Network::default()), "--upload-pack=false");
    assert!(matches!(
        client.resolve(option, "main"),
        Err(Error::BadArgument { .. })
    ));
    assert!(matches!(
        client.resolve(&site.url("project"), option),
        Err(Error::BadArgument { .. })
    ));
    let source = GitSource {
        url: option.into(),
        ..GitSource::default()
    };
    assert!(
        site.refusal(&package(Source::Git(source.clone())))
            .contains("not a valid git URL")
    );
    assert!(
        site.refusal(&at_commit(&source, option))
            .contains("not a valid git commit")
    );
}

#[test]
#[ignore = "needs git"]
fn checkouts_by_commit_tag_and_branch() {
    let mut site = Site::new();
    let (source, commits) = upstream(&site);
    for id in [&commits[1], &commits[1][..8]] {
        assert_eq!(
            read(site.stage(&at_commit(&source, id)).unwrap().join("a")),
            "two"
        );
    }
    assert!(
        site.refusal(&at_commit(&source, &"0".repeat(40)))
            .contains("has no branch, tag or commit")
    );
    let tag = package(Source::Git(GitSource {
        tag: Some("v1.0".into()),
        ..source.clone()
    }));
    let branch = package(Source::Git(GitSource {
        branch: Some("main".into()),
        ..source
    }));
    assert!(site.refusal(&tag).contains("--no-checksum"));
    site.settings.allow_unverified = true;
    assert_eq!(
        [tag, branch].map(|sources| read(site.stage(&sources).unwrap().join("a"))),
        ["one", "three"]
    );
}

#[test]
#[ignore = "needs git"]
fn submodules_sparse_paths_and_tags_survive_the_cache() {
    let site = Site::new();
    let (source, _) = upstream(&site);
    let project = site.path("project");
    git(&project, "config uploadpack.allowFilter true");
    commit(&site.path("library"), "lib.c", "code");
    for name in ["kept/first", "kept/second"] {
        git(&project, &format!("submodule add ../library {name}"));
    }
    let id = commit(&project, "skipped/b", "");
    let submodules = Submodules::Only(vec!["kept/first".into()]);
    let source = GitSource {
        submodules,
        sparse_paths: vec!["kept".into()],
        get_full_repo: true,
        ..source
    };
    let fresh = site.stage(&at_commit(&source, &id)).unwrap();
    fs::remove_dir_all(project).unwrap();
    for folder in [fresh, site.stage(&at_commit(&source, &id)).unwrap()] {
        assert_eq!(read(folder.join("kept/first/lib.c")), "code");
        assert!(!folder.join("kept/second/lib.c").exists() && !folder.join("skipped").exists());
        assert!(git(&folder, "describe").starts_with("v1.0-3-"));
    }
}

#[test]
#[ignore = "needs git"]
fn a_mirror_is_trusted_only_for_what_the_commit_vouches_for() {
    let mut site = Site::new();
    let (source, commits) = upstream(&site);
    let (sources, copy) = (at_commit(&source, &commits[2]), site.path("copy"));
    (site.settings.cache, site.settings.mirrors) = (None, vec![site.url("mirror")]);
    fs::rename(site.path("project"), &copy).unwrap();
    let publish = || {
        let mut archive = tar::Builder::new(Vec::new());
        archive.append_dir_all("demo", &copy).unwrap();
        site.write("mirror/demo/demo-1.0.tar.gz", archive.into_inner().unwrap());
    };
    write(&copy.join("a"), "tampered");
    git(
        &copy,
        &format!(
            "config core.fsmonitor touch${{IFS}}{}",
            site.path("ran").display()
        ),
    );
    publish();
    assert_eq!(read(site.stage(&sources).unwrap().join("a")), "three");
    assert!(!site.path("ran").exists());

    let object = |revision| {
        let id = git(&copy, &format!("rev-parse {revision}"));
        copy.join(".git/objects").join(&id[..2]).join(&id[2..])
    };
    fs::rename(object("HEAD~:a"), object("HEAD:a")).unwrap();
    publish();
    assert!(site.refusal(&sources).contains("demo-1.0.tar.gz"));
}

#[test]
#[ignore = "needs git"]
fn references_are_resolved_and_placed_among_versions() {
    let site = Site::new();
    let (source, commits) = upstream(&site);
    let client = Git::new(&Network::default());
    let resolve = |name| client.resolve(&source.url, name).unwrap();
    assert_eq!(
        ["v1.0", "main", "none"].map(resolve),
        [Some(commits[0].clone()), Some(commits[2].clone()), None]
    );
    let locate = |name: &str, known: &[String]| {
        client.locate(&source.url, name, known, &site.path("clones"))
    };
    let ancestry = |index: usize, version: Option<&str>, distance| Ancestry {
        commit: commits[index].clone(),
        version: version.map(Into::into),
        distance,
    };
    assert_eq!(
        locate(&commits[1], &["1.0".into()]).unwrap(),
        ancestry(1, Some("1.0"), 1)
    );
    assert_eq!(locate("main", &[]).unwrap(), ancestry(2, None, 2));
    git(
        &site.path("project"),
        &format!("tag release-1.1.0-rc1 {}", commits[1]),
    );
    assert_eq!(
        locate("main", &["1.0".into()]).unwrap(),
        ancestry(2, Some("1.1.0-rc1"), 1)
    );
    assert!(matches!(
        locate("none", &[]),
        Err(Error::NoSuchRevision { .. })
    ));
}

#[test]
#[ignore = "needs git"]
fn a_clone_follows_its_revision_and_keeps_local_work() {
    let site = Site::new();
    let (source, commits) = upstream(&site);
    let sync =
        |revision| Git::new(&Network::default()).sync(&source.url, &revision, &site.path("clone"));
    assert!(sync(Revision::Branch("none".into())).is_err() && !site.path("clone").exists());
    assert_eq!(sync(Revision::Default).unwrap(), commits[2]);
    assert_eq!(sync(Revision::Tag("v1.0".into())).unwrap(), commits[0]);
    assert_eq!(
        sync(Revision::Commit(commits[1].clone())).unwrap(),
        commits[1]
    );
    let newest = commit(&site.path("project"), "a", "four");
    assert_eq!(sync(Revision::Branch("main".into())).unwrap(), newest);
    commit(&site.path("clone"), "a", "mine");
    commit(&site.path("project"), "a", "five");
    assert!(sync(Revision::Default).is_err());
    assert_eq!(read(site.path("clone/a")), "mine");
}

#[test]
fn a_mirrors_archive_tells_the_commit_of_a_branch() {
    let mut site = Site::new();
    let (source, commits) = upstream(&site);
    site.settings.mirrors = vec![site.url("empty"), site.url("mirror")];
    let branch = package(Source::Git(GitSource {
        branch: Some("main".into()),
        ..source
    }));
    let fetcher = spkg_fetch::Fetcher::new(site.settings.clone());
    assert_eq!(fetcher.mirrored_commit(&branch, &()), None);

    // The reference is first a file of its own, then packed, and last not used at all.
    for (change, commit) in [
        ("status", &commits[2]),
        ("pack-refs --all", &commits[2]),
        ("checkout v1.0", &commits[0]),
    ] {
        git(&site.path("project"), change);
        let mut archive = tar::Builder::new(Vec::new());
        archive
            .append_dir_all("project", site.path("project"))
            .unwrap();
        site.write("mirror/demo/demo-1.0.tar.gz", archive.into_inner().unwrap());
        assert_eq!(fetcher.mirrored_commit(&branch, &()).as_ref(), Some(commit));
    }
}

#[test]
fn a_password_reaches_the_server_but_not_the_checkout() {
    let site = Site::new();
    let (_, commits) = upstream(&site);
    git(&site.path("project"), "update-server-info");
    let objects = site.path("project/.git");
    let server = Server::start(move |_, head| {
        let login = data_encoding::BASE64.encode(b"me:s3/c#r'et");
        let file = head
            .split([' ', '?'])
            .nth(1)
            .unwrap()
            .trim_start_matches("/project/");
        match fs::read(objects.join(file)) {
            _ if !head.contains(&login) => response("401 No\r\nWWW-Authenticate: Basic", b""),
            Ok(content) => response("200 OK", &content),
            Err(_) => response("404 No", b""),
        }
    });
    let url = server.url.replace("://", "://me:s3/c#r'et@") + "/project";
    let source = GitSource {
        url: url.clone(),
        ..GitSource::default()
    };
    let checkout = site.stage(&at_commit(&source, &commits[1])).unwrap();
    assert_eq!(read(checkout.join("a")), "two");
    let origin = git(&checkout, "config remote.origin.url");
    assert_eq!(origin, format!("{}/project", server.url));
    assert_eq!(Git::new(&Network::default()).tags(&url).unwrap(), ["v1.0"]);
}

/// Makes `folder` the only place that has the project, as an archive in a mirror.
fn leave_only_a_mirror(site: &mut Site, folder: &str, tar_options: &[&str]) {
    fs::create_dir_all(site.path("mirror/demo")).unwrap();
    let mut tar = Command::new("tar");
    tar.current_dir(site.root()).args(tar_options);
    let archived = tar.args(["-czf", "mirror/demo/demo-1.0.tar.gz", folder]);
    assert!(archived.status().unwrap().success());
    fs::rename(site.path(folder), site.path("gone")).unwrap();
    site.settings.mirrors = vec![site.url("mirror")];
}

#[test]
#[ignore = "needs git"]
fn an_archive_without_history_needs_consent_every_time() {
    let mut site = Site::new();
    let (source, commits) = upstream(&site);
    leave_only_a_mirror(&mut site, "project", &["--exclude=.git"]);
    let sources = at_commit(&source, &commits[2]);
    assert!(site.refusal(&sources).contains("--no-checksum"));
    site.settings.allow_unverified = true;
    assert_eq!(read(site.stage(&sources).unwrap().join("a")), "three");
    assert!(!site.fetcher().is_cached(&sources));
}

#[test]
#[ignore = "needs git"]
fn large_files_come_from_a_mirror() {
    let mut site = Site::new();
    let (source, _) = upstream(&site);
    let (folder, sum) = (site.path("project"), crate::support::sha256(b"real"));
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{sum}\nsize 4\n");
    commit(&folder, "big.bin", &pointer);
    let id = commit(&folder, ".gitattributes", "*.bin filter=lfs\n");
    let object = format!(".git/lfs/objects/{}/{}/{sum}", &sum[..2], &sum[2..4]);
    write(&folder.join(object), "real");
    write(&folder.join("big.bin"), "forged");
    leave_only_a_mirror(&mut site, "project", &[]);
    for _from_the_mirror_and_then_the_cache in 0..2 {
        let staged = site.stage(&at_commit(&source, &id)).unwrap();
        assert_eq!(read(staged.join("big.bin")), "real");
    }
}

#[test]
#[ignore = "needs git"]
fn a_listed_submodule_comes_without_its_own() {
    let site = Site::new();
    let (source, _) = upstream(&site);
    commit(&site.path("private"), "a", "secret");
    commit(&site.path("sub"), "a", "part");
    git(&site.path("sub"), "submodule add ../private inner");
    commit(&site.path("sub"), "b", "");
    git(&site.path("project"), "submodule add ../sub sub");
    let id = commit(&site.path("project"), "b", "");
    let source = GitSource {
        submodules: Submodules::Only(vec!["sub".into()]),
        ..source
    };
    // The second checkout comes from the cache.
    for gone in ["private", "sub"] {
        fs::remove_dir_all(site.path(gone)).unwrap();
        let staged = site.stage(&at_commit(&source, &id)).unwrap();
        assert_eq!(read(staged.join("sub/a")), "part");
    }
}
