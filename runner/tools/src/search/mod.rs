//! Finding files by name and by content.

mod grep;
mod list;

pub(crate) use grep::{GrepRegex, SearchFiles, SearchText};
pub(crate) use list::{GlobPaths, ListDir};

use std::io::Read;

use jeden_workspace::jail::{Kind, Place};

use crate::context::Context;
use crate::error::{Result, failed};

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];
const SKIPPED: &str = "Git-ignored paths are skipped unless you name them.";

/// A walk passes over what it cannot read. At the place that was asked for, that would look like finding nothing.
fn ensure_readable(place: &Place, cx: &Context<'_>) -> Result<()> {
    let unreadable = |cause| failed(format!("cannot read {place}: {cause}"));
    if cx.jail().kind(place)? == Some(Kind::Folder) {
        return cx.jail().absolute(place).read_dir().map(drop).map_err(unreadable);
    }
    let mut start = Vec::new();
    cx.jail().open(place)?.take(64 * 1024).read_to_end(&mut start).map_err(unreadable)?;
    match encoding_rs::UTF_8.decode(&start).0.contains('\0') {
        true => Err(failed(format!("{place} is a binary file, which is not searched; try read or read_binary_file"))),
        false => Ok(()),
    }
}
