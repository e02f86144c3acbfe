//! One module for each test runner. A new one needs its file, its `mod` line and its line in [`ALL`].

mod ava;
mod bats;
mod cargo;
mod ctest;
mod go;
mod gradle;
mod gtest;
mod interface;
mod jest;
mod maven;
mod minitest;
mod mocha;
mod nextest;
mod node;
mod pytest;
mod rspec;
mod tap;
mod tape;
mod unittest;
mod vitest;

pub use interface::{Printed, ReportPlace, TestRunner};

use crate::listed;

pub const ALL: &[&dyn TestRunner] = &[
    &pytest::Pytest,
    &unittest::Unittest,
    &cargo::Cargo,
    &nextest::Nextest,
    &node::Node,
    &tape::Tape,
    &jest::Jest,
    &vitest::Vitest,
    &mocha::Mocha,
    &ava::Ava,
    &tap::Tap,
    &go::Go,
    &maven::Maven,
    &gradle::Gradle,
    &minitest::Minitest,
    &rspec::Rspec,
    &ctest::Ctest,
    &gtest::Gtest,
    &bats::Bats,
];

pub fn report_places() -> impl Iterator<Item = &'static ReportPlace> {
    ALL.iter().flat_map(|runner| runner.reports())
}

pub fn is_runner(program: &str) -> bool {
    ALL.iter().any(|runner| listed(runner.programs(), program))
}

/// The lines that `reader` may take for its own: all but those that another runner quotes.
pub fn lines_for<'a>(reader: &dyn TestRunner, lines: &[&'a str]) -> Vec<&'a str> {
    let others = ALL.iter().filter(|other| other.id() != reader.id());
    let mut kept = lines.to_vec();
    for [opening, closing] in others.filter_map(|other| other.quotes_between()) {
        kept = outside(&kept, opening, closing);
    }
    kept
}

fn outside<'a>(lines: &[&'a str], opening: &str, closing: &str) -> Vec<&'a str> {
    let mut kept = Vec::with_capacity(lines.len());
    let mut quote_start = None;
    for &line in lines {
        if quote_start.is_none() && line.contains(opening) {
            quote_start = Some(kept.len());
        } else if let Some(start) = quote_start.take_if(|_| line.contains(closing)) {
            kept.truncate(start);
        }
        kept.push(line);
    }
    kept
}
