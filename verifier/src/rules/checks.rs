//! Does each check pass on the head, with no failure reported?

use jeden_contracts::proof::Refusal;

use crate::prove::{Assessment, Case, Judged, Purpose, Ruling, Trial, Variant, each_check};

pub fn judge<'a>(_: &'a Case<'a>, trials: &mut [Trial<'a>]) -> Judged {
    each_check(trials, Trial::is_visible, "there is no check", judge_check)
}

fn judge_check(trial: &mut Trial<'_>) -> Judged {
    let Assessment { run, passes } = trial.assess(&Variant::head(), Purpose::Head)?;
    trial.shown = Some(run.clone());
    Ok(match passes {
        Ok(exceptions) if trial.is_visible_command() => {
            Ruling::held(format!("{} passes", trial.subject())).except(exceptions)
        }
        Ok(_) => Ruling::held(trial.subject()),
        Err(refusal) if trial.is_visible_command() => trial.refuse(refusal),
        Err(_) => trial.refuse_in_full(Refusal::new(format!("A check failed: {}.", run.output))),
    })
}
