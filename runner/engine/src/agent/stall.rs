//! Notices a conversation that goes round in circles. Distinct calls are exploration, however many there are.

use std::collections::VecDeque;

use jeden_contracts::Digest;
use jeden_contracts::chat::ToolCall;
use serde_json::Value;

const LONGEST_CYCLE: usize = 32;
/// Laps after which a cycle with unchanging results is pointed out. Two more end it.
const LAPS_BEFORE_WARNING: usize = 3;
const LAPS_WITH_SAME_RESULTS: usize = 5;
/// Changing results may be honest waiting, or only a clock in the output.
const LAPS_WITH_ANY_RESULTS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Moving,
    /// Worth telling the model, once.
    Repeating,
    Stalled {
        cycle: usize,
    },
}

#[derive(Debug, Default)]
pub struct Steps(VecDeque<Step>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Step {
    action: Digest,
    result: Digest,
}

/// What calls ask for, whatever their ids, spacing or order of keys.
pub fn signature(calls: &[ToolCall]) -> String {
    let canonical = |call: &ToolCall| match serde_json::from_str::<Value>(&call.arguments) {
        Ok(mut input) => {
            input.sort_all_objects();
            format!("{} {input}\n", call.name)
        }
        Err(_) => format!("{} {}\n", call.name, call.arguments),
    };
    calls.iter().map(canonical).collect()
}

impl Steps {
    pub fn push(&mut self, action: &str, result: &str) -> Pace {
        self.0.push_front(Step { action: Digest::of(action), result: Digest::of(result) });
        self.0.truncate(LONGEST_CYCLE * LAPS_WITH_ANY_RESULTS);

        let mut pace = Pace::Moving;
        for cycle in 1..=LONGEST_CYCLE {
            let pairs = || self.0.iter().zip(self.0.iter().skip(cycle));
            let exact = cycle + pairs().take_while(|(now, before)| now == before).count();
            let loose = cycle + pairs().take_while(|(now, before)| now.action == before.action).count();
            if exact >= cycle * LAPS_WITH_SAME_RESULTS || loose >= cycle * LAPS_WITH_ANY_RESULTS {
                return Pace::Stalled { cycle };
            }
            if exact == cycle * LAPS_BEFORE_WARNING {
                pace = Pace::Repeating;
            }
        }
        pace
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps_until_stalled(step: impl Fn(usize) -> (usize, usize)) -> Option<usize> {
        let mut steps = Steps::default();
        (1..1000).find(|&n| matches!(steps.push(&step(n).0.to_string(), &step(n).1.to_string()), Pace::Stalled { .. }))
    }

    #[test]
    fn only_a_cycle_stalls() {
        assert_eq!(steps_until_stalled(|_| (0, 0)), Some(5));
        assert_eq!(steps_until_stalled(|n| (n % 3, 0)), Some(15));
        assert_eq!(steps_until_stalled(|n| (n % 2, n)), Some(32));
        assert_eq!(steps_until_stalled(|n| (n, 0)), None);
        assert_eq!(steps_until_stalled(|n| (if n % 2 == 0 { n } else { 0 }, 0)), None);
    }
}
