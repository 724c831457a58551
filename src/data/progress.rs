//! A progress bar on standard error, for a run that has lasted a while on a terminal.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const DELAY: Duration = Duration::from_millis(700);

pub struct Progress {
    label: Option<&'static str>,
    started: Instant,
    total: u64,
    done: u64,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(label: Option<&'static str>, total: u64) -> Self {
        Progress {
            label: label.filter(|_| std::io::stderr().is_terminal()),
            started: Instant::now(),
            total,
            done: 0,
            bar: None,
        }
    }

    /// With 0 bytes, as a compressed stream gives, the bar only shows that work goes on.
    pub fn advance(&mut self, bytes: u64) {
        self.done += bytes;
        let Some(label) = self.label.filter(|_| self.started.elapsed() > DELAY) else { return };
        let template = if self.done == 0 {
            "{msg} {spinner} {elapsed}"
        } else {
            "{msg} {wide_bar} {percent:>3}% of {total_bytes}, {eta} left"
        };
        let bar = self.bar.get_or_insert_with(|| {
            let bar = ProgressBar::new(self.total)
                .with_message(label)
                .with_elapsed(self.started.elapsed())
                .with_finish(ProgressFinish::AndClear);
            bar.with_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()))
        });
        bar.set_position(self.done);
    }
}
