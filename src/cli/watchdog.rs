//! Keeps `--timeout` when the time goes on something other than a search, such as reading or lowering.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use super::terminal;
use crate::check::Status;

pub const REASON: &str = "the time ran out; raise --timeout";

/// Ends the program, undecided, unless it is dropped in time.
pub struct Watchdog {
    last_words: Option<Sender<String>>,
    thread: Option<JoinHandle<()>>,
}

impl Watchdog {
    pub fn start(timeout: Option<Duration>, mut last_words: String) -> Self {
        // Searches stop by themselves first, and need time to tidy up and to tell what they found.
        let grace = timeout.and_then(|timeout| timeout.checked_add(timeout / 2 + Duration::from_secs(2)));
        let Some(end) = grace.and_then(|grace| std::time::Instant::now().checked_add(grace)) else {
            return Watchdog { last_words: None, thread: None };
        };
        let (sender, receiver) = mpsc::channel();
        let watch = move || loop {
            match receiver.recv_timeout(end.saturating_duration_since(std::time::Instant::now())) {
                Ok(newer) => last_words = newer,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    let _ = terminal::print(&last_words);
                    std::process::exit(Status::Undecided as i32);
                }
            }
        };
        Watchdog { last_words: Some(sender), thread: Some(std::thread::spawn(watch)) }
    }

    /// Replaces what is printed if the time runs out.
    pub fn update(&self, last_words: impl FnOnce() -> String) {
        if let Some(sender) = &self.last_words {
            let _ = sender.send(last_words());
        }
    }
}

impl Drop for Watchdog {
    /// Returns only if the watchdog has printed nothing.
    fn drop(&mut self) {
        self.last_words = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
