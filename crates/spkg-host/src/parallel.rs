//! Spreads work over threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// Applies `work` to each item on up to `threads` threads, this one included, and gives the results
/// in the items' order. Each thread has a state of its own, made by `start`.
pub fn map_in_order<Item: Sync, State, Output: Send>(
    items: &[Item],
    threads: usize,
    start: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, &Item) -> Output + Sync,
) -> Vec<Output> {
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
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, share).ok();
        let helpers: Vec<_> = (1..threads.min(items.len())).filter_map(spawn).collect();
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
