//! Random commands from two users, with kills, a full disk and other people's files everywhere.
//!
//! Two sites get the same commands. In the calm one each runs undisturbed. In the other it meets an
//! accident and is run once more, and then the two must be alike. A round is one command, and a pair
//! of sites lives for a sequence of rounds. `SPKG_TEST_SEED` replays a sequence's commands and
//! accidents, though the moment of a kill varies with the machine.

mod cluster;
mod script;
mod state;

use std::sync::Mutex;
use std::time::Instant;

use rand::Rng;
use rand::rngs::StdRng;
use spkg_test::rounds;

use cluster::{Cluster, Expected, Powers, Supplies};
use script::Script;
use state::State;

const ROUNDS_IN_A_SEQUENCE: usize = 50;

#[test]
fn one_account_survives_random_commands_and_kills() {
    survive(Powers::Ordinary, 20);
}

#[test]
#[ignore = "needs root, to be two users and to mount a file system"]
fn two_users_survive_random_commands_kills_and_a_full_disk() {
    survive(Powers::Root, 100);
}

/// How many commands an accident really stopped.
#[derive(Default)]
struct Tally {
    rounds: usize,
    killed: usize,
    out_of_space: usize,
}

#[allow(clippy::print_stdout)]
fn survive(powers: Powers, usual_rounds: u64) {
    let supplies = Supplies::new();
    let rounds: Vec<_> = rounds(usual_rounds).collect();
    let sequences = Mutex::new(rounds.chunks(ROUNDS_IN_A_SEQUENCE));
    let tally = Mutex::new(Tally::default());
    let next = || sequences.lock().unwrap().next();
    std::thread::scope(|scope| {
        // One more than there are cores, since a sequence sleeps until each kill.
        for _ in 0..=std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                powers.enter();
                while let Some(sequence) = next() {
                    let mut twins = Twins {
                        calm: Cluster::new(&supplies, powers),
                        stormy: Cluster::new(&supplies, powers),
                        script: Script::new(),
                        history: format!("with SPKG_TEST_SEED={}:\n", sequence[0].0),
                    };
                    for (seed, random) in sequence {
                        twins.round(*seed, &mut random.clone(), &tally);
                    }
                }
            });
        }
    });
    let tally = tally.into_inner().unwrap();
    println!(
        "{} rounds: {} commands were killed, and {} ran out of space",
        tally.rounds, tally.killed, tally.out_of_space
    );
}

struct Twins<'a> {
    calm: Cluster<'a>,
    stormy: Cluster<'a>,
    script: Script,
    /// What has happened so far, for the message of a failure.
    history: String,
}

impl Twins<'_> {
    fn round(&mut self, seed: u64, random: &mut StdRng, tally: &Mutex<Tally>) {
        self.script
            .scatter([&self.calm, &self.stormy], seed, random);
        let before = self.script.clone();
        let step = self.script.next_step([&self.calm, &self.stormy], random);
        self.history += &format!("round {seed}: {step}\n");

        let start = Instant::now();
        let undisturbed = self.calm.run(&step);
        let duration = start.elapsed();
        let is_refused = undisturbed.status == Some(1) && step.expected == Expected::MayBeRefused;
        self.require(undisturbed.status == Some(0) || is_refused, || {
            format!("the undisturbed command failed\n{undisturbed}")
        });
        self.check_losses(&self.calm, &self.script, "the undisturbed command");

        let disturbed = if self.stormy.has_own_disk() && random.gen_ratio(1, 3) {
            self.stormy
                .run_with_free_pages(&step, random.gen_range(0..4_u64).pow(3))
        } else {
            self.stormy
                .run_and_kill(&step, duration.mul_f64(random.r#gen()))
        };
        self.require(!disturbed.stderr.contains("panicked"), || {
            disturbed.to_string()
        });
        let halfway = self.script.halfway_from(&before, &self.stormy);
        self.check_losses(
            &self.stormy,
            &halfway,
            &format!("the accident\n{disturbed}"),
        );

        let rerun = self.stormy.run(&step);
        let story = format!("the accident\n{disturbed}\nand the rerun\n{rerun}");
        let is_done_already = rerun.status == Some(1) && step.expected != Expected::Repeatable;
        self.require(
            rerun.status == undisturbed.status || is_done_already,
            || format!("the rerun ended otherwise, after {story}"),
        );
        self.check_losses(&self.stormy, &self.script, &story);
        let differences = State::of(&self.calm).differences(&State::of(&self.stormy));
        self.require(differences.is_empty(), || {
            format!("the sites differ:\n{differences}after {story}")
        });

        let mut tally = tally.lock().unwrap();
        tally.rounds += 1;
        tally.killed += usize::from(disturbed.status.is_none());
        tally.out_of_space += usize::from(disturbed.stderr.contains("No space left"));
    }

    fn check_losses(&self, cluster: &Cluster, script: &Script, after: &str) {
        let losses = script.losses(cluster);
        self.require(losses.is_empty(), || format!("{losses}after {after}"));
    }

    fn require(&self, holds: bool, trouble: impl FnOnce() -> String) {
        assert!(holds, "{}\n{}", self.history, trouble());
    }
}
