//! Confinement by mounts. All that needs memory is prepared first, because the rest runs between `fork` and `exec`.

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicI32, Ordering};

use jeden_process::Confinement;
use rustix::fs::{CWD, Mode, OFlags};
use rustix::mount::{
    self, FsMountFlags, FsOpenFlags, MountAttrFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags,
};
use rustix::process::{DumpableBehavior, getegid, geteuid, set_dumpable_behavior};
use rustix::thread::{CapabilitySet, UnshareFlags, capabilities};

use super::layout::{Mount, Mounts};
use super::privileges::drop_privileges;
use crate::sandbox::access::Access;

pub struct Namespaces {
    flags: UnshareFlags,
    user_map: String,
    group_map: String,
    read_only_root: bool,
    workspace: CString,
    steps: Vec<Step>,
}

struct Step {
    target: CString,
    source: Source,
    /// The mount, between being made and being attached.
    detached: AtomicI32,
}

enum Source {
    Tree {
        path: CString,
        writable: bool,
    },
    /// Unless it is `essential`, the folder is read-only where the kernel refuses the overlay.
    Overlay {
        lower: CString,
        upper: CString,
        work: CString,
        essential: bool,
    },
    /// Relative to the real workspace. There may be thousands, so each is made only when it is attached.
    Uncovered(CString),
    Memory {
        writable: bool,
    },
    Processes,
}

impl Namespaces {
    pub fn new(mounts: &Mounts, access: &Access, own_processes: bool) -> io::Result<Self> {
        let mut flags = UnshareFlags::NEWNS;
        // In a user namespace, root would lose its hold on other users' files.
        flags.set(UnshareFlags::NEWUSER, !capabilities(None)?.effective.contains(CapabilitySet::SYS_ADMIN));
        flags.set(UnshareFlags::NEWPID, own_processes);
        flags.set(UnshareFlags::NEWNET, access.offline);
        let steps = mounts.iter().map(|(target, mount)| Step::new(target, mount, &access.workspace));
        Ok(Self {
            flags,
            user_map: format!("{0} {0} 1", geteuid().as_raw()),
            group_map: format!("{0} {0} 1", getegid().as_raw()),
            read_only_root: access.temporary.is_some() && !access.writable.iter().any(|path| path.parent().is_none()),
            workspace: CString::new(access.workspace.as_os_str().as_bytes())?,
            steps: steps.collect::<io::Result<_>>()?,
        })
    }

    fn make(&self, step: &Step, workspace: BorrowedFd<'_>) -> io::Result<OwnedFd> {
        match &step.source {
            Source::Tree { path, writable } => copy_tree(CWD, path, *writable),
            Source::Uncovered(path) => copy_tree(workspace, path, false),
            Source::Memory { writable } => file_system(c"tmpfs", &[], &[], *writable),
            // The supervisor's command line is jeden's, which may name hidden checks.
            Source::Processes => file_system(c"proc", &[(c"hidepid", c"ptraceable")], &[], true),
            Source::Overlay { lower, upper, work, essential } => {
                // An index would tie the top layer to the ones below it, and a view's outlasts them.
                let options = [(c"lowerdir", &**lower), (c"upperdir", upper), (c"workdir", work), (c"index", c"off")];
                let flags = [c"volatile", c"userxattr"];
                let flags = &flags[..1 + usize::from(*essential || self.flags.contains(UnshareFlags::NEWUSER))];
                match file_system(c"overlay", &options, flags, true) {
                    Err(_) if !essential => copy_tree(CWD, &step.target, false),
                    made => made,
                }
            }
        }
    }
}

impl Step {
    fn new(target: &Path, mount: &Mount, workspace: &Path) -> io::Result<Self> {
        let plain = |path: &Path| CString::new(path.as_os_str().as_bytes());
        let escaped = |path: &Path| {
            let escape = |byte: &u8| b"\\:,".contains(byte).then_some(b'\\').into_iter().chain([*byte]);
            CString::new(path.as_os_str().as_bytes().iter().flat_map(escape).collect::<Vec<_>>())
        };
        let source = match mount {
            Mount::Writable(path) => Source::Tree { path: plain(path)?, writable: true },
            Mount::ReadOnly(path) => Source::Tree { path: plain(path)?, writable: false },
            Mount::Layered { upper, work } => Source::Overlay {
                lower: escaped(target)?,
                upper: escaped(upper)?,
                work: escaped(work)?,
                essential: false,
            },
            Mount::Screened { screen, upper, work } => {
                let lower = CString::new([escaped(screen)?.as_bytes(), escaped(target)?.as_bytes()].join(&b':'))?;
                Source::Overlay { lower, upper: escaped(upper)?, work: escaped(work)?, essential: true }
            }
            Mount::Uncovered(real) => Source::Uncovered(plain(real.strip_prefix(workspace).unwrap_or(real))?),
            Mount::Empty { writable } => Source::Memory { writable: *writable },
            Mount::Processes => Source::Processes,
        };
        Ok(Self { target: plain(target)?, source, detached: AtomicI32::new(-1) })
    }

    fn is_made_ahead(&self) -> bool {
        !matches!(self.source, Source::Uncovered(_))
    }
}

// SAFETY: these methods only make system calls, on strings that were prepared beforehand.
unsafe impl Confinement for Namespaces {
    fn namespaces(&self) -> libc::c_int {
        self.flags.bits().cast_signed()
    }

    fn arrange(&self) -> io::Result<()> {
        if self.flags.contains(UnshareFlags::NEWUSER) {
            // Otherwise these files belong to root.
            set_dumpable_behavior(DumpableBehavior::Dumpable)?;
            write_to(c"/proc/self/setgroups", "deny")?;
            write_to(c"/proc/self/uid_map", &self.user_map)?;
            write_to(c"/proc/self/gid_map", &self.group_map)?;
        }
        if self.flags.contains(UnshareFlags::NEWNET) {
            raise_loopback()?;
        }
        mount::mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
        // Every source is taken before anything is covered or made read-only.
        let real_workspace = match self.steps.iter().all(Step::is_made_ahead) {
            true => None,
            false => Some(rustix::fs::open(&*self.workspace, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?),
        };
        let real_workspace = real_workspace.as_ref().map_or(CWD, AsFd::as_fd);
        for step in self.steps.iter().filter(|step| step.is_made_ahead()) {
            step.detached.store(self.make(step, real_workspace)?.into_raw_fd(), Ordering::Relaxed);
        }
        if self.read_only_root {
            make_read_only(CWD, c"/")?;
        }
        for step in &self.steps {
            let detached = match step.is_made_ahead() {
                // SAFETY: the loop above stored an open descriptor that nothing else owns.
                true => unsafe { OwnedFd::from_raw_fd(step.detached.load(Ordering::Relaxed)) },
                false => self.make(step, real_workspace)?,
            };
            mount::move_mount(detached, c"", CWD, &*step.target, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?;
        }
        Ok(())
    }

    fn restrict(&self) -> io::Result<()> {
        drop_privileges()
    }
}

fn copy_tree(base: BorrowedFd<'_>, path: &CStr, writable: bool) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC | OpenTreeFlags::AT_RECURSIVE;
    let tree = mount::open_tree(base, path, flags)?;
    if !writable {
        make_read_only(tree.as_fd(), c"")?;
    }
    Ok(tree)
}

fn file_system(kind: &CStr, options: &[(&CStr, &CStr)], flags: &[&CStr], writable: bool) -> io::Result<OwnedFd> {
    let context = mount::fsopen(kind, FsOpenFlags::FSOPEN_CLOEXEC)?;
    options.iter().try_for_each(|(key, value)| mount::fsconfig_set_string(&context, *key, *value))?;
    flags.iter().try_for_each(|flag| mount::fsconfig_set_flag(&context, *flag))?;
    mount::fsconfig_create(&context)?;
    let mut attributes = MountAttrFlags::MOUNT_ATTR_NOSUID | MountAttrFlags::MOUNT_ATTR_NODEV;
    attributes.set(MountAttrFlags::MOUNT_ATTR_RDONLY, !writable);
    Ok(mount::fsmount(&context, FsMountFlags::FSMOUNT_CLOEXEC, attributes)?)
}

/// Makes a mount read-only, with every mount below it.
fn make_read_only(base: BorrowedFd<'_>, path: &CStr) -> io::Result<()> {
    let attributes = libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (flags, size) = (libc::AT_RECURSIVE | libc::AT_EMPTY_PATH, size_of_val(&attributes));
    // SAFETY: both pointers outlive the call, and the size is that of the structure.
    let result = unsafe {
        libc::syscall(libc::SYS_mount_setattr, base.as_raw_fd(), path.as_ptr(), flags, &raw const attributes, size)
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn write_to(path: &CStr, text: &str) -> io::Result<()> {
    rustix::io::write(rustix::fs::open(path, OFlags::WRONLY, Mode::empty())?, text.as_bytes())?;
    Ok(())
}

/// Tests that talk to their own server need it even without a network.
fn raise_loopback() -> io::Result<()> {
    // SAFETY: all zeroes is a valid request, which outlives the call, and the socket is closed only here.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        let socket = libc::socket(libc::AF_INET, libc::SOCK_DGRAM, 0);
        if socket < 0 || libc::ioctl(socket, libc::SIOCSIFFLAGS as _, &raw const request) < 0 {
            return Err(io::Error::last_os_error());
        }
        libc::close(socket);
    }
    Ok(())
}
