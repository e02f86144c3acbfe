//! Shrinks each workspace's shared pack to what its remaining sessions need.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jeden_home::{Home, OperationError};
use jeden_workspace::Repack;

use super::candidate::Candidate;
use super::request::Protection;
use crate::chores::Chore;
use crate::removal::remove;

/// Returns the size that the packs have afterwards.
pub(super) fn repack(home: &Home, staying: &[Candidate], dry_run: bool, warnings: &mut Vec<String>) -> u64 {
    // A delegate in a worktree goes by another folder than the pack that it shares.
    let mut checkout_of_pack = HashMap::new();
    let mut groups: BTreeMap<&Path, Vec<&Candidate>> = BTreeMap::new();
    for candidate in staying {
        let Some(pack) = pack_of(candidate) else { continue };
        let checkout = checkout_of_pack.entry(pack.ino()).or_insert(candidate.checkout.as_path());
        groups.entry(checkout).or_default().push(candidate);
    }
    let mut total = 0;
    for (checkout, group) in groups {
        total += repack_group(home, &group, dry_run).unwrap_or_else(|error| {
            warnings.push(format!("the snapshots of {} stay as they are: {error}", checkout.display()));
            size_of_packs(group.iter().copied())
        });
    }
    total
}

fn repack_group(home: &Home, group: &[&Candidate], dry_run: bool) -> Result<u64, OperationError> {
    let mut repack = Repack::default();
    group.iter().try_for_each(|candidate| include(home, &mut repack, candidate))?;
    if !repack.saves_room() {
        return Ok(size_of_packs(group.iter().copied()));
    }
    // It would keep the old pack alive beside the new one.
    let is_running = |candidate: &&&Candidate| {
        candidate.protection == Some(Protection::InUse) && home.sessions().is_running(&candidate.id)
    };
    if let Some(running) = group.iter().find(is_running) {
        return Err(OperationError::Usage(format!("session {} is using them; prune again later", running.id)));
    }
    if dry_run {
        return Ok(repack.bytes());
    }
    let folder = home.sessions().path().join(format!(".repack-{:016x}", fastrand::u64(..)));
    let _note = Chore::Scratch { folder: folder.clone() }.note(home)?;
    let replaced = replace_packs(home, &repack, &folder, group);
    remove(&folder).and(replaced)?;
    Ok(size_of_packs(group.iter().copied()))
}

fn replace_packs(home: &Home, repack: &Repack, folder: &Path, group: &[&Candidate]) -> Result<(), OperationError> {
    fs::create_dir(folder).map_err(OperationError::machine)?;
    repack.write(folder)?;
    for candidate in group {
        // One that has been used meanwhile keeps the old pack, until the next time.
        if let Some(_seized) = candidate.seize(home) {
            Repack::adopt(folder, &candidate.store)?;
        }
    }
    Ok(())
}

pub(super) fn include(home: &Home, repack: &mut Repack, candidate: &Candidate) -> Result<(), OperationError> {
    let mentioned = home.sessions().open_exactly(&candidate.id)?.mentioned_digests()?;
    Ok(repack.include(&candidate.store, &mentioned)?)
}

fn pack_of(candidate: &Candidate) -> Option<fs::Metadata> {
    Repack::shared_pack(&candidate.store).metadata().ok()
}

/// Each pack counts once, however many sessions hold it.
pub(super) fn size_of_packs<'c>(candidates: impl Iterator<Item = &'c Candidate>) -> u64 {
    let sizes: HashMap<_, _> = candidates.filter_map(pack_of).map(|pack| (pack.ino(), pack.len())).collect();
    sizes.values().sum()
}
