//! Starts a Cargo build folder with the dependencies that the user has built already.
//!
//! Only packages that the lock file takes from a registry or from git are copied, and never the project's own. Cargo
//! names what it built from those by their version, features, flags and compiler, so none can be stale for another
//! snapshot. They are copies, so nothing that a check does reaches the user's folder.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use jeden_process::Cancelled;

use crate::copy::{self, Copier, Copies, Treatment};
use crate::listing;
use crate::redirect::Relocation;

const MOST_BYTES: u64 = 16 << 30;
/// The signature by which Cargo, backup programs and a view know a folder of build output.
const TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n";
const RECORDS: &str = ".fingerprint";

/// Cargo takes vendored sources for unchanging too, though the work can edit them. So nothing is seeded for those.
pub fn has_vendored_crates<'p>(mut files: impl Iterator<Item = &'p PathBuf>) -> bool {
    files.any(|path| path.ends_with(".cargo-checksum.json"))
}

/// Does nothing if `own` has that profile already. `lock` is the text of `Cargo.lock`.
pub fn seed(own: &Path, users: &Path, lock: &str, profile: &str, cancelled: Cancelled<'_>) -> io::Result<()> {
    let (from, to) = (users.join(profile), own.join(profile));
    if to.symlink_metadata().is_ok() || !from.join(RECORDS).is_dir() {
        return Ok(());
    }
    let units = units(&from, &foreign_packages(lock));
    if units.is_empty() {
        return Ok(());
    }
    [RECORDS, "build", "deps"].iter().try_for_each(|part| fs::create_dir_all(to.join(part)))?;
    fs::write(own.join("CACHEDIR.TAG"), TAG)?;
    // The user's own would say what their compiler is, and Cargo writes this one anew.
    fs::write(own.join(".rustc_info.json"), "{}")?;

    let mut copier = Copier {
        project: users,
        relocation: &Relocation::default(),
        treatment: &|_, found| if found.is_symlink() { Treatment::Omit } else { Treatment::Verbatim },
        wants_programs: &|_| false,
        cancelled,
        copies: &mut Copies::new(),
        unreadable: Vec::new(),
    };
    let mut room = copy::allowance(own, MOST_BYTES);
    for parts in units {
        let cost = parts.iter().map(|part| copy::cost(part, room)).sum();
        let Some(left) = room.checked_sub(cost) else { break };
        room = left;
        parts.iter().try_for_each(|part| copier.copy(part, &to.join(part.strip_prefix(&from).unwrap_or(part))))?;
    }
    Ok(())
}

/// The names that only packages with a `source` have.
fn foreign_packages(lock: &str) -> BTreeSet<&str> {
    let name =
        |package| str::lines(package).find_map(|line| line.trim_end().strip_prefix("name = \"")?.strip_suffix('"'));
    let (foreign, own): (Vec<&str>, Vec<&str>) =
        lock.split("[[package]]").partition(|package| package.lines().any(|line| line.starts_with("source = ")));
    let own: BTreeSet<&str> = own.into_iter().filter_map(name).collect();
    foreign.into_iter().filter_map(name).filter(|name| !own.contains(name)).collect()
}

/// For each thing that Cargo built from these packages, the latest first: its files, and last Cargo's record of them.
/// A copy that is cut short thus has no record of what it lacks.
fn units(profile: &Path, packages: &BTreeSet<&str>) -> Vec<Vec<PathBuf>> {
    let mut outputs: HashMap<String, Vec<PathBuf>> = HashMap::new();
    for path in ["build", "deps"].iter().flat_map(|part| listing(&profile.join(part))) {
        let hash = name_and_hash(&path).map(|(_, hash)| hash.to_owned());
        outputs.entry(hash.unwrap_or_default()).or_default().push(path);
    }
    let mut records = listing(&profile.join(RECORDS));
    records.retain(|record| name_and_hash(record).is_some_and(|(name, _)| packages.contains(name)));
    records.sort_by_cached_key(|record| std::cmp::Reverse(record.metadata().and_then(|found| found.modified()).ok()));
    let with_outputs = |record: PathBuf| {
        let mut parts = name_and_hash(&record).and_then(|(_, hash)| outputs.remove(hash)).unwrap_or_default();
        parts.push(record);
        parts
    };
    records.into_iter().map(with_outputs).collect()
}

/// Of `serde-1a2b3c` and of `libserde-1a2b3c.rlib`.
fn name_and_hash(path: &Path) -> Option<(&str, &str)> {
    path.file_name()?.to_str()?.split('.').next()?.rsplit_once('-')
}
