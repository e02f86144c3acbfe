//! The engine's views, as text or as JSON.

use std::process::ExitCode;

use anstream::eprintln;
use jeden_commands::slash::View;

use super::Format;
use super::style::{WARN, coloured_diff, printable};
use crate::error::Result;

pub fn print(view: &View, format: Format) -> Result<ExitCode> {
    warn(&view.warnings());
    match format {
        Format::Json => super::print_json(&view.rendered())?,
        Format::Text if matches!(view, View::Diff { diff: Some(_), .. }) => {
            super::print(&coloured_diff(&view.to_string()))?;
        }
        Format::Text => super::print(&printable(&view.to_string()))?,
    }
    Ok(if view.falls_short() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

pub fn warn(warnings: &[String]) {
    for warning in warnings {
        eprintln!("{WARN}warning:{WARN:#} {}", printable(warning));
    }
}
