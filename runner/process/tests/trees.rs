#![cfg(test)]

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::time::Duration;

use jeden_process::{Command, Ending, Error, Output};

fn run(command: Command) -> Output {
    command.run(&|| false).unwrap()
}

fn is_running(pid: &str) -> bool {
    run(Command::shell(format!("kill -0 {pid}"))).success()
}

#[test]
fn streams_status_folder_and_environment_are_the_commands_own() {
    let output = run(Command::shell("pwd; echo \"$A-$HOME-$PAGER\"; cat; echo bad >&2; exit 3").cwd("/").env("A", "a"));
    assert_eq!((output.stdout.text(), output.stderr.text()), ("/\na--cat\n".into(), "bad\n".into()));
    assert_eq!(output.ending, Ending::Exited(3));
    assert_eq!(run(Command::shell("kill -9 $$")).ending, Ending::Signalled(9));
    assert!(run(Command::new("./sh").args(["-c", "true"]).cwd("/bin")).success());
}

#[test]
fn long_output_keeps_both_ends_and_the_log_keeps_it_all() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let input = format!("start{}close", "x".repeat(3_000_000));
    let output = run(Command::new("cat").stdin(input.clone()).keep(10).log_to(log.path()));
    assert_eq!(output.stdout.text(), "start\n[3000000 bytes omitted]\nclose");
    assert!(std::fs::read_to_string(log.path()).unwrap() == input);
    assert!(run(Command::new("true").stdin(input)).success());
}

#[test]
#[cfg(target_os = "linux")]
fn background_processes_end_with_the_shell() {
    let output = run(Command::shell("sleep 600 & echo $!; (trap '' TERM; setsid sleep 600 & echo $!)"));
    assert!(output.success());
    assert_eq!(output.stdout.text().lines().map(is_running).collect::<Vec<_>>(), [false, false]);
}

#[test]
fn a_time_limit_ends_even_an_endless_printer() {
    assert_eq!(run(Command::new("yes").timeout(Duration::from_millis(50))).ending, Ending::TimedOut);
}

#[test]
fn cancelling_sends_term_first_and_keeps_the_output() {
    let folder = tempfile::tempdir().unwrap();
    let script = "trap 'echo bye; exit' TERM; touch ready; while :; do sleep 0.05; done";
    let output = Command::shell(script).cwd(folder.path()).run(&|| folder.path().join("ready").exists()).unwrap();
    assert_eq!((output.ending, output.stdout.text().as_str()), (Ending::Cancelled, "bye\n"));
}

#[test]
fn a_piped_child_that_ignores_end_of_input_is_gone_once_dropped() {
    let mut child = Command::shell("read word; echo $$; exec sleep 600").spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(b"go\n").unwrap();
    let pid = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(is_running(&pid) && child.try_wait().is_none());
    drop(child);
    assert!(!is_running(&pid));
}

#[test]
fn a_failure_to_start_names_its_cause() {
    assert!(matches!(Command::new("no-such-program").run(&|| false), Err(Error::Start { .. })));
    let lost = Command::new("true").cwd("/no/such/folder").run(&|| false);
    assert!(matches!(lost, Err(Error::Folder { path, .. }) if path == Path::new("/no/such/folder")));
}

#[test]
fn a_word_with_a_zero_byte_is_refused() {
    assert!(matches!(Command::new("echo").arg("a\0b").run(&|| false), Err(Error::Start { .. })));
}

#[test]
fn a_script_without_an_interpreter_line_is_found_on_the_commands_path_and_takes_many_arguments() {
    let folder = tempfile::tempdir().unwrap();
    assert!(run(Command::shell("echo 'echo $#' > count; /bin/chmod +x count").cwd(folder.path())).success());
    let output = run(Command::new("count").args(vec!["a"; 50_000]).env("PATH", folder.path()));
    assert_eq!(output.stdout.text(), "50000\n");
}

#[test]
fn a_program_starts_with_no_signal_blocked_and_dies_of_a_broken_pipe() {
    let output = run(Command::shell("(yes; echo $? >&2) | true; kill -TERM $$"));
    assert_eq!((output.stderr.text().as_str(), output.ending), ("141\n", Ending::Signalled(15)));
}
