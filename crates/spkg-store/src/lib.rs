//! Prefixes, the database, locks, upstreams and views.
