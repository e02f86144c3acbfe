//! The ways in which a new pursuit can be run.

use std::path::Path;
use std::process::ExitCode;

use jeden_contracts::RequestId;
use jeden_contracts::job::{NewRequest, Operation};
use jeden_engine::Runner;
use jeden_isolation::{Isolator, Race};

use crate::error::Result;
use crate::flags::RunFlags;
use crate::invocation::{Outlet, Subject};
use crate::sharing::ShareFlags;
use crate::surroundings;

#[derive(Debug, Clone, Copy)]
pub enum PursuitKind {
    InPlace,
    /// Only as far as the frozen contract.
    Plan,
    Isolated,
    /// This many isolated attempts.
    Race(usize),
}

impl PursuitKind {
    pub fn start(
        self,
        request: NewRequest,
        cwd: Option<&Path>,
        flags: &RunFlags,
        share: &ShareFlags,
        outlet: Outlet,
    ) -> Result<ExitCode> {
        let operation =
            if matches!(self, Self::Plan) { Operation::Plan(request.clone().into()) } else { request.clone().into() };
        let ((sharing, home), job) = (share.open(surroundings::home()?)?, flags.job(operation));
        let runner = sharing.bind(Runner::prepare(&home, &surroundings::workspace(cwd)?, &job, None)?);

        let sessions = home.sessions();
        let subject = |session| Subject { session, request: RequestId(1), is_a_plan: matches!(self, Self::Plan) };
        match self {
            Self::InPlace | Self::Plan => {
                let mut session = sessions.create(runner.workspace())?;
                let id = session.id().to_owned();
                outlet.follow(&runner, subject(id), flags, |frontend, cancel| {
                    sharing.pursue(
                        (&runner, &mut session, job.operation),
                        (frontend, cancel),
                        |session, operation, frontend, cancel| runner.run(session, operation, frontend, cancel),
                    )
                })
            }
            Self::Isolated => {
                let isolator = Isolator::new(&runner, &request)?;
                let (runner, isolation) = isolator.isolate(None)?;
                let runner = sharing.bind(runner);
                let mut session = sessions.create_isolated(runner.workspace(), isolation, None)?;
                let id = session.id().to_owned();
                outlet.follow(&runner, subject(id), flags, |frontend, cancel| {
                    sharing.pursue(
                        (&runner, &mut session, job.operation),
                        (frontend, cancel),
                        |session, operation, frontend, cancel| {
                            isolator.run(&runner, session, operation, frontend, cancel)
                        },
                    )
                })
            }
            Self::Race(count) => {
                let race = Race::new(&runner, request, count)?;
                let id = race.first_session().id().to_owned();
                outlet.follow(&runner, subject(id), flags, |frontend, cancel| race.run(frontend, cancel))
            }
        }
    }
}
