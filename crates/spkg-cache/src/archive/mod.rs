//! The archive of a prefix: a gzipped tar file whose members have the prefix's whole path.

mod gzip;
mod pack;
mod unpack;

pub(crate) use gzip::Gzip;
pub(crate) use pack::pack;
pub(crate) use unpack::unpack;
