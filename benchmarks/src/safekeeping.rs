use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::panic::catch_unwind;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use jeden_tests::safekeeping::drill;

/// Runs drills until they have made this many kills between them.
pub fn run(kills: usize, first_seed: u64, jobs: NonZeroUsize) {
    let (next_seed, by_command) = (AtomicU64::new(first_seed), Mutex::new(BTreeMap::<&str, usize>::new()));
    let total = || by_command.lock().unwrap().values().sum::<usize>();
    let work = || {
        while total() < kills {
            let seed = next_seed.fetch_add(1, Ordering::Relaxed);
            let killed = catch_unwind(|| drill(seed)).unwrap_or_else(|_| panic!("seed {seed} failed"));
            killed.into_iter().for_each(|command| *by_command.lock().unwrap().entry(command).or_default() += 1);
        }
    };
    thread::scope(|scope| (0..jobs.get()).for_each(|_| drop(scope.spawn(work))));
    let total = total();
    println!("{total} kills, by command: {:?}", by_command.lock().unwrap());
    println!("no byte of the user's was lost, and nothing was left over after the next invocation");
}
