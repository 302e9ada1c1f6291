//! Mirrors, downloads, git, checksums, unpacking and patching.
//!
//! A [`Fetcher`] turns the plain description of a package's [`Sources`] into verified files in a
//! stage folder. The resulting [`Fetched`] unpacks and patches them.

mod account;
pub mod address;
mod algorithm;
mod cache;
mod checksum;
mod child;
mod download;
mod error;
mod fetcher;
mod git;
mod image_name;
mod keep;
mod layout;
mod links;
mod mirror;
mod mirrored_commit;
mod observer;
mod patch;
mod process;
mod saved_login;
mod source;
mod stage;
pub mod storage;
pub mod unpack;
mod vcs;

pub use account::{Account, Accounts};
pub use algorithm::{Algorithm, Mismatch};
pub use cache::{Cleared, clear_cache};
pub use checksum::is_web_page;
pub use download::{DownloadError, Downloader, Network, Request};
pub use error::{Attempt, Error, PatchError};
pub use fetcher::{Fetcher, Settings};
pub use git::{Ancestry, Git, GitHistory, Revision};
pub use image_name::ImageName;
pub use links::release_pages;
pub use mirror::Mirrored;
pub use observer::{Event, Observer};
pub use patch::apply_patch;
pub use source::*;
pub use stage::{Fetched, SOURCE_FOLDER};
