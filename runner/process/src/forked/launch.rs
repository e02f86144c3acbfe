//! Starts a supervisor, and the program under it.
//!
//! Copying the caller's address space is most of what a short command costs, so it is copied once: the supervisor is
//! born in its namespaces, and lends the program its memory until `exec`. `std::process` can do neither.

use std::convert::Infallible;
use std::ffi::{CString, OsString, c_char, c_int};
use std::io::{self, PipeWriter, Read};
use std::mem::{MaybeUninit, zeroed};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;
use std::ptr::{null, null_mut};

use rustix::process::{self, Pid, WaitOptions};
use rustix::stdio;

use super::{Confinement, exit, supervisor};
use crate::Command;

const STACK_BYTES: usize = 64 * 1024;

#[cfg(target_os = "linux")]
const LENDING_MEMORY: c_int = libc::CLONE_VM | libc::CLONE_VFORK;
#[cfg(not(target_os = "linux"))]
const LENDING_MEMORY: c_int = 0;

unsafe extern "C" {
    static mut environ: *const *const c_char;
}

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Confinement,
    Folder,
    Program,
}

/// What kept a program from starting.
pub(crate) struct Failure {
    pub step: Step,
    pub source: io::Error,
}

impl<Source: Into<io::Error>> From<Source> for Failure {
    fn from(source: Source) -> Self {
        Step::Program.failed(source)
    }
}

impl Step {
    fn failed(self, source: impl Into<io::Error>) -> Failure {
        Failure { step: self, source: source.into() }
    }
}

impl Failure {
    fn report(self, pipe: &PipeWriter) -> ! {
        let number = self.source.raw_os_error().unwrap_or(libc::EINVAL);
        let _ = rustix::io::write(pipe, &[self.step as u8, number as u8]);
        exit()
    }

    /// A successful `exec` closes the pipe in silence.
    fn read(mut pipe: impl Read) -> Option<Self> {
        let mut report = [0; 2];
        pipe.read_exact(&mut report).ok()?;
        let step = [Step::Confinement, Step::Folder, Step::Program].get(usize::from(report[0]))?;
        Some(step.failed(io::Error::from_raw_os_error(report[1].into())))
    }
}

/// Strings as `exec` takes them.
struct Words {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

impl Words {
    fn new(words: impl Iterator<Item = OsString>) -> io::Result<Self> {
        let owned = words.map(|word| CString::new(word.into_vec())).collect::<Result<Vec<_>, _>>()?;
        Ok(Self { pointers: owned.iter().map(|word| word.as_ptr()).chain([null()]).collect(), _owned: owned })
    }
}

pub(crate) struct Launch<'a> {
    arguments: Words,
    environment: Words,
    cwd: Option<CString>,
    confinement: Option<&'a dyn Confinement>,
    /// Input, output and errors.
    streams: [OwnedFd; 3],
    lifeline: UnixStream,
}

impl<'a> Launch<'a> {
    pub fn new(command: &'a Command, streams: [OwnedFd; 3], lifeline: UnixStream) -> io::Result<Self> {
        let assignments = command.full_environment().map(|(name, value)| [name, value].join("=".as_ref()));
        Ok(Self {
            arguments: Words::new([&command.program].into_iter().chain(&command.arguments).cloned())?,
            environment: Words::new(assignments)?,
            cwd: command.cwd.clone().map(|cwd| CString::new(cwd.into_os_string().into_vec())).transpose()?,
            confinement: command.confinement.as_deref(),
            streams,
            lifeline,
        })
    }

    /// Returns the supervisor's id once the program is running.
    pub fn start(self) -> Result<Pid, Failure> {
        let (reports, pipe) = io::pipe()?;
        // For a script without `#!`, `execvp` copies the argument list to the stack.
        let mut stacks = Box::new_uninit_slice(2 * STACK_BYTES + size_of_val(&self.arguments.pointers[..]));
        let (supervisors_stack, programs_stack) = stacks.split_at_mut(STACK_BYTES);
        let namespaces = self.confinement.map_or(0, Confinement::namespaces);
        let supervisor = branch(namespaces, supervisors_stack, &pipe, || self.supervise(programs_stack, &pipe))
            .map_err(|source| if namespaces == 0 { Step::Program } else { Step::Confinement }.failed(source))?;
        drop((self, pipe));
        let Some(failure) = Failure::read(reports) else { return Ok(supervisor) };
        let _ = process::waitpid(Some(supervisor), WaitOptions::empty());
        Err(failure)
    }

    fn supervise(&self, stack: &mut [MaybeUninit<u8>], pipe: &PipeWriter) -> Result<Infallible, Failure> {
        mask_signals(libc::sigfillset);
        process::setsid()?;
        self.confinement.map_or(Ok(()), Confinement::arrange).map_err(|source| Step::Confinement.failed(source))?;
        supervisor::prepare()?;
        let program = branch(LENDING_MEMORY, stack, pipe, || self.become_program())?;
        supervisor::serve(program, &self.lifeline)
    }

    fn become_program(&self) -> Result<Infallible, Failure> {
        process::setsid()?;
        let [input, output, errors] = &self.streams;
        stdio::dup2_stdin(input).and(stdio::dup2_stdout(output)).and(stdio::dup2_stderr(errors))?;
        self.cwd.as_deref().map_or(Ok(()), process::chdir).map_err(|source| Step::Folder.failed(source))?;
        self.confinement.map_or(Ok(()), Confinement::restrict).map_err(|source| Step::Confinement.failed(source))?;
        mask_signals(libc::sigemptyset);
        // SAFETY: both lists end in a null pointer, and no other thread runs in this copy of the caller's memory.
        unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            environ = self.environment.pointers.as_ptr();
            libc::execvp(self.arguments.pointers[0], self.arguments.pointers.as_ptr());
        }
        Err(io::Error::last_os_error().into())
    }
}

/// Runs `body` in a new process. If it fails, the process says why in `pipe` and ends.
fn branch(
    flags: c_int,
    stack: &mut [MaybeUninit<u8>],
    pipe: &PipeWriter,
    mut body: impl FnMut() -> Result<Infallible, Failure>,
) -> io::Result<Pid> {
    let mut whole_life = || match body() {
        Err(failure) => failure.report(pipe),
    };
    Pid::from_raw(clone(flags, stack, &mut whole_life).max(0)).ok_or_else(io::Error::last_os_error)
}

#[cfg(target_os = "linux")]
fn clone<Body: FnMut() -> c_int>(flags: c_int, stack: &mut [MaybeUninit<u8>], body: &mut Body) -> c_int {
    extern "C" fn enter<Body: FnMut() -> c_int>(body: *mut libc::c_void) -> c_int {
        // SAFETY: this is the pointer from below, in a copy of that frame or while its owner is suspended.
        unsafe { (*body.cast::<Body>())() }
    }
    let top = stack.as_mut_ptr_range().end.map_addr(|address| address & !15);
    // SAFETY: the stack is the child's alone, and memory is only shared with a parent that waits for `exec`.
    unsafe { libc::clone(enter::<Body>, top.cast(), flags | libc::SIGCHLD, std::ptr::from_mut(body).cast()) }
}

#[cfg(not(target_os = "linux"))]
fn clone(_: c_int, _: &mut [MaybeUninit<u8>], body: &mut impl FnMut() -> c_int) -> c_int {
    // SAFETY: the body is async-signal-safe, and never returns.
    match unsafe { libc::fork() } {
        0 => body(),
        child => child,
    }
}

fn mask_signals(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> c_int) {
    // SAFETY: all zeroes is a valid set, which `fill` then initialises.
    unsafe {
        let mut set = zeroed();
        fill(&mut set);
        libc::sigprocmask(libc::SIG_SETMASK, &set, null_mut());
    }
}
