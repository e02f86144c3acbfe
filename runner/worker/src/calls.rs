//! What `jeden backlog` asks of the server.

use std::time::Duration;

use jeden_backlog::temporal::{Action, Call};
use jeden_home::{Home, OperationError};
use temporalio_client::errors::{WorkflowGetResultError, WorkflowInteractionError};
use temporalio_client::{Client, WorkflowStartOptions};

use crate::connection::{connect, in_full};
use crate::workflow::BacklogNight;

const PAUSE_IN_AN_OUTAGE: Duration = Duration::from_secs(2);

pub async fn make(Call { action, address }: Call, home: &Home) -> Result<(), OperationError> {
    let client = connect(home, Some(address.temporal.server.clone())).await?;
    let refused =
        |error: &dyn std::error::Error| OperationError::Machine(format!("Temporal refused: {}", in_full(error)));
    let id = address.id();
    match action {
        Action::Connect => Ok(()),
        Action::Start => {
            let options = WorkflowStartOptions::new(&address.temporal.task_queue, id).build();
            let started =
                client.signal_with_start_workflow(BacklogNight::run, address, BacklogNight::look_again, (), options);
            started.await.map(drop).map_err(|error| refused(&error))
        }
        Action::Notify => {
            let workflow = client.get_workflow_handle::<BacklogNight>(id);
            match workflow.signal(BacklogNight::look_again, (), Default::default()).await {
                Ok(()) | Err(WorkflowInteractionError::NotFound(_)) => Ok(()),
                Err(error) => Err(refused(&error)),
            }
        }
        Action::Await => await_the_end(&client, id).await,
    }
}

/// A night outlasts a restart of the server, and so does this.
async fn await_the_end(client: &Client, id: String) -> Result<(), OperationError> {
    loop {
        match client.get_workflow_handle::<BacklogNight>(&id).get_result(Default::default()).await {
            Ok(()) | Err(WorkflowGetResultError::Cancelled { .. }) => return Ok(()),
            Err(WorkflowGetResultError::Rpc(status)) if !is_a_refusal(status.code()) => {
                tokio::time::sleep(PAUSE_IN_AN_OUTAGE).await;
            }
            Err(error) => {
                let cause = in_full(&error);
                return Err(OperationError::Machine(format!(
                    "the workflow {id} has stopped: {cause}. The same command goes on with the backlog"
                )));
            }
        }
    }
}

fn is_a_refusal(code: temporalio_client::tonic::Code) -> bool {
    use temporalio_client::tonic::Code::{InvalidArgument, PermissionDenied, Unauthenticated};
    matches!(code, InvalidArgument | PermissionDenied | Unauthenticated)
}
