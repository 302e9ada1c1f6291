//! `spkg install` and the other commands that fetch and build.

mod support;

mod clusters;
mod compiling;
mod developing;
mod environments;
mod failures;
mod generations;
mod network;
mod options;
mod outdated;
mod ownership;
mod package_api;
mod parallel;
mod past_recipes;
mod reruns;
mod sandbox;
mod sbom;
mod secrets;
mod serving;
mod sharing;
mod slurm;
mod sources;
mod stopping;
mod testing;
mod transactions;
mod workers;
