//! The signals that would end the process while there is work to save.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use signal_hook::{
    consts::{SIGINT, SIGTERM},
    flag,
};

/// Makes a write past the limit on a file's size (`ulimit -f`) fail, as one to a full disk does.
pub(super) fn survive_size_limit() {
    #[cfg(unix)]
    let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}

/// While it lives, the first Ctrl-C or SIGTERM only sets a flag. Any other ends the process as usual.
pub(super) struct Interrupt(&'static AtomicBool);

impl Interrupt {
    pub fn catch() -> Self {
        // A handler cannot be taken back, so there is one for the life of the process.
        static SIGNALLED: OnceLock<Arc<AtomicBool>> = OnceLock::new();
        let signalled = SIGNALLED.get_or_init(|| {
            let signalled = Arc::<AtomicBool>::default();
            for signal in [SIGINT, SIGTERM] {
                // Without a handler the signal ends the process, and the journal still has the runs.
                let _ = flag::register_conditional_default(signal, signalled.clone())
                    .and_then(|_| flag::register(signal, signalled.clone()));
            }
            signalled
        });
        signalled.store(false, SeqCst);
        Self(signalled)
    }

    pub fn flag(&self) -> &AtomicBool {
        self.0
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}
