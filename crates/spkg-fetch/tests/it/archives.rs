use std::fs;
use std::io::{Cursor, Read, Write};
use std::os::unix::fs::MetadataExt;

use spkg_fetch::{Source, UrlSource};
use tar::EntryType::{Directory, Fifo, Link, Regular, Symlink};

use crate::support::{Site, gzip, package, read, tar_of, tarball};

fn unpacked(site: &Site, name: &str, content: &[u8]) -> std::path::PathBuf {
    site.stage(&package(Source::Url(site.publish(name, content))))
        .unwrap()
}

fn zip_of(name: &str) -> Vec<u8> {
    let time = zip::DateTime::from_date_and_time(2001, 9, 9, 1, 46, 40).unwrap();
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive
        .start_file(
            name,
            zip::write::SimpleFileOptions::default().last_modified_time(time),
        )
        .unwrap();
    archive.write_all(b"text").unwrap();
    archive.finish().unwrap().into_inner()
}

fn all_of(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn every_format_unpacks_with_its_times_whatever_its_name_says() {
    let tar = tar_of(&[(Regular, "top/a", "text")]);
    let two_streams = [gzip(&tar[..100]), gzip(&tar[100..])].concat();
    for (name, content) in [
        ("x.tar", tar.clone()),
        ("x.tgz", two_streams),
        (
            "x.tar.bz2",
            all_of(bzip2::read::BzEncoder::new(
                &tar[..],
                bzip2::Compression::fast(),
            )),
        ),
        (
            "x.tar.xz",
            all_of(liblzma::read::XzEncoder::new(&tar[..], 0)),
        ),
        ("x.zip", zip_of("top/a")),
        ("windows.zip", zip_of("top\\a")),
        ("uncompressed.tar.gz", tar.clone()),
        ("download", gzip(&tar)),
    ] {
        let site = Site::new();
        let file = unpacked(&site, name, &content).join("a");
        assert_eq!(read(&file), "text", "{name}");
        assert_eq!(fs::metadata(file).unwrap().mtime(), 1_000_000_000, "{name}");
    }
}

#[test]
fn a_compressed_file_keeps_its_name() {
    let site = Site::new();
    assert_eq!(
        read(unpacked(&site, "table.dat.gz", &gzip(b"text")).join("table.dat")),
        "text"
    );
    let compressed = include_bytes!("numbers.Z");
    let numbers: String = (1..=1000).map(|number| format!("{number}\n")).collect();
    assert_eq!(
        read(unpacked(&site, "numbers.Z", compressed).join("numbers")),
        numbers
    );
}

#[test]
fn only_a_sole_top_folder_becomes_the_source_folder() {
    let site = Site::new();
    assert!(
        unpacked(&site, "a.tgz", &tarball(&[("._top", ""), ("./top/a", "")]))
            .join("a")
            .exists()
    );
    assert!(
        unpacked(&site, "b.tgz", &tarball(&[("top/a", ""), ("b", "")]))
            .join("top/a")
            .exists()
    );
    assert!(
        unpacked(&site, "c.tgz", &tarball(&[("only", "")]))
            .join("only")
            .exists()
    );
    let link = tar_of(&[(Symlink, "top", site.path("upstream").to_str().unwrap())]);
    assert!(!unpacked(&site, "d.tar", &link).is_symlink());
}

#[test]
fn a_file_that_is_not_expanded_lands_in_the_source_folder() {
    let site = Site::new();
    let source = UrlSource {
        expand: false,
        ..site.publish("install.sh", b"text")
    };
    let fetched = site
        .fetcher()
        .fetch(&package(Source::Url(source)), &site.path("stage"), &())
        .unwrap();
    assert_eq!(
        fetched.archive_file(),
        Some(fetched.unpack().unwrap().join("install.sh"))
    );
    assert_eq!(read(site.path("stage/spack-src/install.sh")), "text");
    assert!(
        site.refusal(&package(Source::Url(site.publish("b.sh", b"other"))))
            .contains("expand=False")
    );
}

#[test]
fn nothing_is_written_outside_the_stage() {
    let site = Site::new();
    let victim = site.write("outside/victim", "safe");
    let (outside, file) = (
        victim.parent().unwrap().to_str().unwrap(),
        victim.to_str().unwrap(),
    );
    for content in [
        tar_of(&[(Regular, "../../../outside/victim", "harm")]),
        tar_of(&[(Symlink, "door", outside), (Regular, "door/victim", "harm")]),
        tar_of(&[(Symlink, "door", outside), (Directory, "door", "")]),
        tar_of(&[(Symlink, "door", outside), (Link, "same", "door/victim")]),
        tar_of(&[(Link, "same", file)]),
        tar_of(&[
            (Symlink, "door", "."),
            (Regular, "door/a", ""),
            (Symlink, "door", outside),
            (Regular, "door/victim", "harm"),
        ]),
        zip_of("../../../outside/victim"),
    ] {
        let message = site.refusal(&package(Source::Url(site.publish("bad.tar", &content))));
        assert!(message.starts_with("cannot unpack"), "{message}");
    }
    for content in [
        tar_of(&[(Regular, file, "harm")]),
        tar_of(&[(Symlink, "a", file), (Regular, "a", "harm")]),
    ] {
        unpacked(&site, "odd.tar", &content);
    }
    assert_eq!(read(&victim), "safe");
    assert_eq!(fs::read_dir(outside).unwrap().count(), 1);
}

#[test]
fn links_are_kept_and_owners_set_id_bits_and_devices_are_not() {
    let site = Site::new();
    let members = [
        (Regular, "t/d/a", "text"),
        (Link, "t/b", "t/d/a"),
        (Symlink, "t/e", "d"),
        (Regular, "t/e/c", ""),
        (Fifo, "t/f", ""),
    ];
    let folder = unpacked(&site, "x.tar", &tar_of(&members));
    let metadata = fs::metadata(folder.join("b")).unwrap();
    assert_eq!((metadata.nlink(), metadata.mode() & 0o7700), (2, 0o700));
    assert_eq!(metadata.uid(), fs::metadata(&folder).unwrap().uid());
    assert!(folder.join("d/c").exists() && !folder.join("f").exists());
}

#[test]
fn pax_records_override_the_header() {
    let mut archive = tar::Builder::new(Vec::new());
    let records = [
        ("SCHILY.xattr.user.note", "two\n\nlines"),
        ("mtime", "1644317623.28"),
        ("path", "top/real"),
    ];
    let records = records.map(|(key, value)| (key, value.as_bytes()));
    archive.append_pax_extensions(records).unwrap();
    let member = tar_of(&[(Regular, "top/short", "text")]);
    let (site, content) = (Site::new(), [&archive.get_ref()[..], &member].concat());
    let found = fs::metadata(unpacked(&site, "x.tar", &content).join("real")).unwrap();
    assert_eq!(
        (found.mtime(), found.mtime_nsec()),
        (1_644_317_623, 280_000_000)
    );
    let cut = site.publish("cut.tar", &member[..514]);
    let refusal = site.refusal(&package(Source::Url(cut)));
    assert!(refusal.contains("in the middle of a file"), "{refusal}");
}
