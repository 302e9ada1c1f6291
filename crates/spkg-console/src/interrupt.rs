//! Ctrl-C, and a polite request to terminate.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;
use std::{process, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use spkg_core::Result;

use crate::failure::Exit;

/// How long a command may take to tidy up. What it leaves, the next command clears away.
const GRACE: Duration = Duration::from_millis(800);

/// Whether a signal has arrived. It holds the status to exit with.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicU8>);

impl Interrupt {
    /// From now on a signal is only noted, and ends the program a moment later.
    pub fn catch_briefly() -> Result<Self> {
        Self::catch(|_| thread::sleep(GRACE))
    }

    /// From now on a signal is only noted, and a second one ends the program.
    pub fn catch_once() -> Result<Self> {
        Self::catch(|signals| _ = signals.forever().next())
    }

    #[allow(clippy::exit)]
    fn catch(linger: fn(&mut Signals)) -> Result<Self> {
        let mut signals = Signals::new([SIGINT, SIGTERM])?;
        let interrupt = Self::default();
        let noted = interrupt.clone();
        thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                noted.0.store(128 + signal as u8, Ordering::Relaxed);
                linger(&mut signals);
                process::exit(128 + signal);
            }
        });
        Ok(interrupt)
    }

    pub fn has_arrived(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }

    /// Ends the command if a signal has arrived.
    pub fn check(&self) -> Result<()> {
        match self.0.load(Ordering::Relaxed) {
            0 => Ok(()),
            status => {
                status!("Interrupted");
                Err(Exit(status).into())
            }
        }
    }
}
