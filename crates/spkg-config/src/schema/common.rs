//! The shapes that several sections share.

use super::Shape::{self, Fields, List, Loose, Open, Text};

pub(crate) const TEXTS: Shape = List(&Text);

pub(super) const TEXT_BY_NAME: Shape = Open(&[], &Text);

pub(super) const TEXTS_BY_NAME: Shape = Open(&[], &TEXTS);

pub(super) const PATH_BY_MODULE_KIND: Shape = Loose(&[("tcl", Text), ("lmod", Text)]);

pub(super) const ENVIRONMENT: Shape = Fields(&[
    ("set", TEXT_BY_NAME),
    ("unset", TEXTS),
    ("prepend_path", TEXT_BY_NAME),
    ("append_path", TEXT_BY_NAME),
    ("remove_path", TEXT_BY_NAME),
]);
