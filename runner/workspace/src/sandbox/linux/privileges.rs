//! Takes from a command the capabilities that reach past the sandbox.

use std::io;

use rustix::thread::{self, CapabilitySet};

/// What root keeps: enough to work on other users' files, as in a container, and nothing that reaches past a mask.
const HARMLESS: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::FSETID)
    .union(CapabilitySet::KILL)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::SETUID)
    .union(CapabilitySet::SETFCAP)
    .union(CapabilitySet::NET_BIND_SERVICE);

/// With no new privileges, `exec` cannot give back what is dropped here, not even to root.
pub(super) fn drop_privileges() -> io::Result<()> {
    thread::set_no_new_privs(true)?;
    let mut sets = thread::capabilities(None)?;
    sets.effective &= HARMLESS;
    sets.permitted &= HARMLESS;
    sets.inheritable = CapabilitySet::empty();
    Ok(thread::set_capabilities(None, sets)?)
}
