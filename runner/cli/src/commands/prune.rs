//! `jeden prune`

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use jeden_changes::prune::{PruneOptions, Pruning, prune};
use jeden_home::Home;

use crate::error::Result;
use crate::output::style::printable;
use crate::output::{self, Format, view};
use crate::surroundings;

const USUAL_AGE: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, Args)]
pub struct Prune {
    /// Remove finished sessions that were last used longer ago, such as 7d [default: 30d, unless --max-size is given]
    #[arg(long, value_name = "AGE", value_parser = age)]
    older_than: Option<Duration>,
    /// Remove the oldest finished sessions until the rest fit, such as 2GB
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_size: Option<u64>,
    /// Only the sessions of this workspace [default: all]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Say what would go, and remove nothing
    #[arg(long)]
    dry_run: bool,
    /// Also remove sessions whose work is still open
    #[arg(long)]
    open: bool,
    /// Also remove worktrees whose work is not in the checkout; their branches stay
    #[arg(long)]
    unmerged: bool,
    /// Also remove receipts
    #[arg(long)]
    receipts: bool,
}

impl Prune {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        // A workspace that has been deleted still has sessions.
        let named = |folder: PathBuf| Home::workspace(&folder).or_else(|_| std::path::absolute(&folder));
        let pruning = prune(
            &surroundings::home()?,
            &PruneOptions {
                older_than: self.older_than.or(self.max_size.is_none().then_some(USUAL_AGE)),
                max_size: self.max_size,
                workspace: self.cwd.map(named).transpose()?,
                dry_run: self.dry_run,
                takes_open_work: self.open,
                takes_unmerged_work: self.unmerged,
                takes_receipts: self.receipts,
            },
        )?;
        view::warn(&pruning.warnings);
        match format {
            Format::Json => output::print_json(&pruning)?,
            Format::Text => output::print(&printable(&account(&pruning)))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn account(pruning: &Pruning) -> String {
    let (removed, freed) = if pruning.dry_run { ("would remove", "Would free") } else { ("removed", "Freed") };
    let mut text = String::new();
    for session in &pruning.removed {
        let status = session.status.map_or_else(|| "its receipts".to_owned(), |status| status.to_string());
        let worktree = session.worktree.as_ref().map(|path| format!(" and {}", path.display())).unwrap_or_default();
        let _ = writeln!(text, "{removed} {} ({status}){worktree}", session.session);
    }
    for kept in &pruning.kept {
        let _ = writeln!(text, "kept {}: {}", kept.session, kept.reason);
    }
    if !pruning.receipts.is_empty() {
        text += "Receipts stay where they are; --receipts takes them too.\n";
    }
    let [freed_bytes, remaining] = [pruning.freed_bytes, pruning.remaining_bytes].map(ByteSize);
    text + &format!("{freed} {freed_bytes}, leaving {remaining}.\n")
}

fn age(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text).map_err(|_| "give an age such as 12h or 30d")
}

fn size(text: &str) -> Result<u64, &'static str> {
    text.parse().map(|ByteSize(bytes)| bytes).map_err(|_| "give a size such as 500MB or 2GiB")
}
