//! Binary caches: packing, signing and relocation.
