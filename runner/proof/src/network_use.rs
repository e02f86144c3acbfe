//! Tells whether a command that ran on a network of its own tried to reach anything that was not there.
//!
//! The kernel counts such attempts for each network namespace. If all counts are zero, the command could not have
//! noticed that it was cut off.

use std::ffi::OsString;

use jeden_process::{Command, Output};

/// No route, a refused connection, and a datagram to a closed port.
const COUNTERS: [&str; 5] = ["OutNoRoutes", "AttemptFails", "NoPorts", "Ip6OutNoRoutes", "Udp6NoPorts"];

pub struct Meter {
    /// The command cannot foresee it, and so cannot print a reading of its own.
    heading: String,
}

impl Meter {
    pub fn new() -> Self {
        Self { heading: format!("network-{:016x}:", fastrand::u64(..)) }
    }

    /// `script` is a call of `sh -c`.
    pub fn around(&self, script: Command) -> Command {
        let reading = format!(
            "\n)\nstatus=$?; printf %s {}; cat /proc/net/snmp /proc/net/snmp6 2>/dev/null; exit $status",
            self.heading
        );
        let wrap = |word: OsString| match word == "-c" {
            true => word,
            false => [OsString::from("(\n"), word, OsString::from(&reading)].into_iter().collect(),
        };
        script.map_args(wrap)
    }

    /// Takes the reading out of the output. `None` if there is none.
    pub fn take_reading(&self, output: &mut Output) -> Option<bool> {
        let printed = &mut output.stdout.head;
        let start = memchr::memmem::rfind(printed, self.heading.as_bytes())?;
        let reading = printed.split_off(start);
        has_missed(&String::from_utf8_lossy(&reading[self.heading.len()..]))
    }
}

/// IPv4's counters come as a line of names over a line of values, and IPv6's as a name and a value on each line.
fn has_missed(reading: &str) -> Option<bool> {
    let lines: Vec<Vec<&str>> = reading.lines().map(|line| line.split_whitespace().collect()).collect();
    let in_tables = lines
        .windows(2)
        .filter(|pair| pair[0].first() == pair[1].first())
        .flat_map(|pair| pair[0].iter().zip(&pair[1]));
    let in_lines =
        lines.iter().filter_map(|line| if let [name, value] = &line[..] { Some((name, value)) } else { None });
    let counts: Vec<_> = in_tables.chain(in_lines).filter(|(name, _)| COUNTERS.contains(name)).collect();
    (!counts.is_empty()).then(|| counts.iter().any(|(_, count)| **count != "0"))
}
