//! Finds the files in which this process's output ends up. Without `/proc` it finds none.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// How many programs may stand between jeden and a file, as in `jeden … | ts | tee run.log`.
const LONGEST_PIPELINE: usize = 4;

pub fn files() -> Vec<PathBuf> {
    let mut outputs: Vec<_> = ["1", "2"].map(|number| Path::new("/proc/self/fd").join(number)).into();
    let mut files = Vec::new();
    for _ in 0..=LONGEST_PIPELINE {
        let (found, pipes): (Vec<_>, Vec<_>) =
            (outputs.iter().filter_map(|output| fs::read_link(output).ok())).partition(|target| target.is_absolute());
        files.extend(found);
        if pipes.is_empty() {
            break;
        }
        outputs = readers(&pipes).flat_map(written_by).collect();
    }
    files.sort();
    files.dedup();
    files
}

/// The processes of this job that have one of the pipes as their input.
fn readers(pipes: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten().map(|process| process.path());
    processes
        .filter(|process| fs::read_link(process.join("fd/0")).is_ok_and(|input| pipes.contains(&input)))
        .filter(|process| group_of(process) == group_of(Path::new("/proc/self")))
}

/// From the line `PID (NAME) STATE PARENT GROUP …`. The system call's wrapper panics on a container's group 0.
fn group_of(process: &Path) -> Option<String> {
    let line = fs::read_to_string(process.join("stat")).ok()?;
    line.rsplit_once(')')?.1.split_whitespace().nth(2).map(str::to_owned)
}

/// A descriptor's link has the permissions with which it was opened.
fn written_by(process: PathBuf) -> impl Iterator<Item = PathBuf> {
    let descriptors = fs::read_dir(process.join("fd")).into_iter().flatten().flatten();
    descriptors.filter(|link| link.metadata().is_ok_and(|link| link.mode() & 0o200 != 0)).map(|link| link.path())
}
