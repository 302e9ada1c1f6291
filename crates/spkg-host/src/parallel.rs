//! Spreads work over threads.

use std::os::unix::thread::JoinHandleExt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};

use nix::libc;
use nix::sched::{CpuSet, sched_getaffinity, sched_getcpu};
use nix::unistd::Pid;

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
#[allow(unsafe_code)]
pub fn with_help<T>(ahead: impl FnOnce() + Send, work: impl FnOnce() -> T) -> T {
    // SAFETY: the thread is joined before this returns or unwinds, so it outlives nothing that it
    // borrows. A scoped thread would not give the handle that `move_to_another_core` needs.
    let helper = unsafe { thread::Builder::new().spawn_unchecked(ahead) }.ok();
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        // Where it fails, the work is only slower.
        let _ = helper.as_ref().map(move_to_another_core);
        work()
    }));
    let helped = helper.map_or(Ok(()), JoinHandle::join);
    (helped.and(outcome)).unwrap_or_else(|cause| panic::resume_unwind(cause))
}

/// Linux often queues a new thread behind its parent for some milliseconds, although another core
/// is idle. That is as long as a short solve takes. The thread stays free to run anywhere.
#[allow(unsafe_code)]
fn move_to_another_core(thread: &JoinHandle<()>) -> nix::Result<()> {
    let allowed = sched_getaffinity(Pid::from_raw(0))?;
    let mut others = allowed;
    others.unset(sched_getcpu()?)?;
    for cores in [others, allowed] {
        let cores = (&raw const cores).cast();
        // SAFETY: the thread has not been joined, and a `CpuSet` is a `cpu_set_t`.
        unsafe {
            libc::pthread_setaffinity_np(thread.as_pthread_t() as _, size_of::<CpuSet>(), cores)
        };
    }
    Ok(())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_helper_ends_up_free_to_use_every_core() {
        let own_cores = || sched_getaffinity(Pid::from_raw(0)).unwrap();
        let (begun, mut seen) = (std::sync::Barrier::new(2), None);
        let ahead = || {
            begun.wait();
            seen = Some(own_cores());
        };
        with_help(ahead, || begun.wait());
        assert_eq!(seen, Some(own_cores()));
    }

    #[test]
    fn a_helper_is_waited_for_when_the_work_panics() {
        let (begun, mut has_ended) = (std::sync::Barrier::new(2), false);
        let ahead = || {
            begun.wait();
            thread::sleep(std::time::Duration::from_millis(50));
            has_ended = true;
        };
        let work = || {
            begun.wait();
            panic::resume_unwind(Box::new(()));
        };
        assert!(panic::catch_unwind(AssertUnwindSafe(|| with_help(ahead, work))).is_err());
        assert!(has_ended);
    }
}
