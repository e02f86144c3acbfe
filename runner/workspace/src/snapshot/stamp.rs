//! Tells that a file is unchanged without reading it.

use std::time::{Duration, SystemTime};

use rustix::fs::Stat;

/// What the file system says of a file. Nobody can set the change time, so an edit with a forged date still shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    inode: u64,
    pub size: u64,
    pub permissions: u32,
    pub modified: Duration,
    pub changed: Duration,
}

impl Stamp {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
    pub fn of(stat: &Stat) -> Self {
        Self {
            inode: stat.st_ino as u64,
            size: stat.st_size as u64,
            permissions: stat.st_mode as u32 & 0o7777,
            modified: Duration::new(stat.st_mtime as u64, stat.st_mtime_nsec as u32),
            changed: Duration::new(stat.st_ctime as u64, stat.st_ctime_nsec as u32),
        }
    }

    /// Whether an edit after `now` is sure to change the stamp. File clocks tick coarsely, some in whole seconds.
    pub fn is_settled(&self, now: SystemTime) -> bool {
        let tick = Duration::from_millis(if self.changed.subsec_nanos() == 0 { 2100 } else { 25 });
        self.changed.saturating_add(tick) < now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }
}
