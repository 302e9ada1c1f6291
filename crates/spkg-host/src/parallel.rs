//! Spreads work over threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// How many threads may run, and how much stack each new one gets.
#[derive(Clone, Copy, Debug)]
pub struct Threads {
    pub count: usize,
    /// In bytes, for work that needs more than Rust's default.
    pub stack: Option<usize>,
}

impl From<usize> for Threads {
    fn from(count: usize) -> Self {
        Self { count, stack: None }
    }
}

impl Threads {
    fn builder(self) -> thread::Builder {
        let builder = thread::Builder::new();
        self.stack
            .into_iter()
            .fold(builder, thread::Builder::stack_size)
    }
}

/// Turns huge pages off for this process and all that it starts. The kernel would clear some for
/// each thread, which takes a fifth of the time when the threads are many and brief.
pub fn use_small_pages() {
    // Where it fails, the work is only slower.
    let _ = nix::sys::prctl::set_thp_disable(true);
}

/// Runs `work` here while another thread runs `ahead`, which only readies what will be needed later.
/// Where no thread can be had, that is left out.
pub fn with_help<T>(ahead: impl FnOnce() + Send, work: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        let _ = thread::Builder::new().spawn_scoped(scope, ahead);
        work()
    })
}

/// Applies `work` to each item on up to `threads` threads, this one included, and gives the results
/// in the items' order. Each thread has a state of its own, made by `start`.
pub fn map_in_order<Item: Sync, State, Output: Send>(
    items: &[Item],
    threads: impl Into<Threads>,
    start: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, &Item) -> Output + Sync,
) -> Vec<Output> {
    let threads = threads.into();
    let next = AtomicUsize::new(0);
    let share = || {
        let mut state = start();
        let take = || {
            let position = next.fetch_add(1, Ordering::Relaxed);
            Some((position, work(&mut state, items.get(position)?)))
        };
        std::iter::from_fn(take).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        // Where no more threads can be had, those that run do all the work.
        let spawn = |_| threads.builder().spawn_scoped(scope, share).ok();
        let helpers: Vec<_> = (1..threads.count.min(items.len()))
            .filter_map(spawn)
            .collect();
        let mut results = share();
        for helper in helpers {
            results.extend(
                helper
                    .join()
                    .unwrap_or_else(|cause| panic::resume_unwind(cause)),
            );
        }
        results
    });
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, output)| output).collect()
}
