//! The two ways in which Linux confines a command without privileges.

#[allow(unsafe_code)]
mod landlock;
mod layout;
#[allow(unsafe_code)]
mod namespaces;
mod privileges;

use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;

use jeden_process::Command;
use namespaces::Namespaces;

use super::Level;
use super::access::Access;
use crate::Error;

pub struct Means {
    kind: Kind,
    /// Root owns these, and could read any file through them.
    raw_devices: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
enum Kind {
    /// Containers often allow mounts but no fresh `/proc`, without which a PID namespace misleads programs.
    Mounts {
        own_processes: bool,
    },
    Landlock,
}

impl Means {
    /// The strongest means under which a trivial command runs.
    pub fn probe(ceiling: Level) -> Option<Self> {
        let raw_devices = if rustix::process::geteuid().is_root() { raw_devices() } else { Vec::new() };
        let access = Access { masked: vec!["/etc".into()], ..Access::default() };
        [Kind::Mounts { own_processes: true }, Kind::Mounts { own_processes: false }, Kind::Landlock]
            .into_iter()
            .map(|kind| Self { kind, raw_devices: raw_devices.clone() })
            .filter(|means| means.level() <= ceiling)
            .find(|means| {
                let command = means.confine(Command::shell("! test -s /etc/passwd || ! true </etc/passwd"), &access);
                command.is_ok_and(|command| command.run(&|| false).is_ok_and(|output| output.success()))
            })
    }

    pub fn level(&self) -> Level {
        match self.kind {
            Kind::Mounts { .. } => Level::Mounts,
            Kind::Landlock => Level::Landlock,
        }
    }

    pub fn confine(&self, command: Command, access: &Access) -> Result<Command, Error> {
        match self.kind {
            Kind::Mounts { own_processes } => {
                let (command, mounts) = layout::plan(command, access, &self.raw_devices, own_processes)?;
                let namespaces = Namespaces::new(&mounts, access, own_processes);
                Ok(command.confine(namespaces.map_err(jeden_process::Error::Confine)?))
            }
            Kind::Landlock => Ok(command.confine(landlock::Rules::new(access, &self.raw_devices)?)),
        }
    }
}

fn raw_devices() -> Vec<PathBuf> {
    let is_raw = |device: &fs::DirEntry| {
        device.file_type().is_ok_and(|kind| kind.is_block_device())
            || ["mem", "port"].iter().any(|name| device.file_name() == *name)
    };
    fs::read_dir("/dev").into_iter().flatten().flatten().filter(is_raw).map(|device| device.path()).collect()
}
