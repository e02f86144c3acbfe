//! Many requests, and a branch that takes only what was proved on top of it.

/// Runs each case on this machine, and on Temporal with two workers.
macro_rules! on_both_runners {
    ($($case:ident),* $(,)?) => {
        mod here {
            $(#[test]
            fn $case() {
                super::$case(crate::support::backlog::Runs::Here);
            })*
        }

        mod on_temporal {
            $(#[test]
            #[ignore = "needs the temporal command"]
            fn $case() {
                super::$case(crate::support::backlog::Runs::OnTemporal);
            })*
        }
    };
}

mod github;
mod input;
mod landing;
mod models;
mod steering;
mod workers;
