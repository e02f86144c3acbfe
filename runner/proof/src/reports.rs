//! The JUnit files that a run wrote.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jeden_contracts::Digest;
use jeden_verifier::census::{self, Report, ReportPlace};
use jeden_verifier::pinning::Reach;
use jeden_workspace::Snapshot;

/// Where projects have them put. Each runner knows its own places.
const USUAL_PLACES: [&str; 9] = [
    "junit.xml",
    "report.xml",
    "test-results.xml",
    "test-results",
    "test-reports",
    "reports",
    "target/surefire-reports",
    "target/nextest",
    "build/test-results",
];
const DEEPEST: usize = 2;
const LONGEST: u64 = 64 << 20;
/// File times come from a coarser clock than ours.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// `root` held the files of `given` when the run began.
pub fn written(root: &Path, given: &Snapshot, reach: &Reach, since: SystemTime) -> Vec<Report> {
    let is_source = |path: &Path, text: &str| given.get(path).is_some_and(|entry| entry.digest == Digest::of(text));
    let named = reach.named.iter().map(String::as_str).filter(|path| path.ends_with(".xml"));
    let places: Vec<&ReportPlace> = census::report_places().collect();
    let of_modules = given.entries().iter().flat_map(|entry| {
        let is_beside = |place: &&&ReportPlace| entry.path.ends_with(place.beside);
        places.iter().filter(is_beside).map(|place| entry.path.with_file_name(place.path))
    });
    let mut paths = Vec::new();
    for place in named.chain(USUAL_PLACES).map(PathBuf::from).chain(of_modules) {
        collect(root.join(place), since - CLOCK_TICK, 0, &mut paths);
    }
    paths.sort();
    paths.dedup();
    let read = |path: PathBuf| {
        let inside = path.strip_prefix(root).unwrap_or(&path);
        let text = text_of(&path);
        let is_new = !text.as_ref().is_ok_and(|text| is_source(inside, text));
        is_new.then(|| Report { path: inside.display().to_string(), text })
    };
    paths.into_iter().filter_map(read).collect()
}

fn text_of(path: &Path) -> Result<String, String> {
    if path.metadata().is_ok_and(|metadata| metadata.len() > LONGEST) {
        return Err(format!("it is longer than {} MiB", LONGEST >> 20));
    }
    fs::read_to_string(path).map_err(|error| error.to_string())
}

fn collect(path: PathBuf, since: SystemTime, depth: usize, found: &mut Vec<PathBuf>) {
    let Ok(metadata) = path.symlink_metadata() else { return };
    if metadata.is_dir() && depth < DEEPEST {
        for entry in fs::read_dir(&path).into_iter().flatten().flatten() {
            collect(entry.path(), since, depth + 1, found);
        }
    } else if metadata.is_file()
        && path.extension().is_some_and(|extension| extension == "xml")
        && metadata.modified().is_ok_and(|time| time >= since)
    {
        found.push(path);
    }
}
