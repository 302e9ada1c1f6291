//! Showing how far the uploads to a server have come.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use spkg_fetch::storage::Sent;

use crate::Workspace;

const PAUSE: Duration = Duration::from_secs(2);

/// Does `work`, and meanwhile reports on the uploads that are under way.
pub(crate) fn with_progress<T>(
    workspace: &Workspace,
    sent: Option<&Sent>,
    work: impl FnOnce() -> T,
) -> T {
    let Some(sent) = sent else {
        return work();
    };
    let (is_running, has_ended) = channel::<()>();
    let report = move || {
        while has_ended.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
            let (done, total) = sent.bytes();
            if done >> 20 < total >> 20 {
                let news = format_args!("Uploaded {} of {} MiB", done >> 20, total >> 20);
                workspace.reporter().progress(news);
            }
        }
    };
    std::thread::scope(|scope| {
        let _is_running = is_running;
        // The work can do without its reports.
        let _ = std::thread::Builder::new().spawn_scoped(scope, report);
        work()
    })
}
