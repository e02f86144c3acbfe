//! A front end with guests looking on.

use jeden_contracts::event::Event;
use jeden_engine::{Approval, ApprovalRequest, Frontend};

use super::desk::SharedDesk;

/// A question is put to nobody while the work goes on. It becomes a blocker, which the operator and the guests can
/// answer alike.
pub struct Onlooker<'a> {
    pub own: &'a dyn Frontend,
    pub shared: &'a SharedDesk,
}

impl Onlooker<'_> {
    pub fn pass_on_notices(&self) {
        let notices = std::mem::take(&mut self.shared.lock().notices);
        notices.into_iter().for_each(|notice| self.own.event(notice));
    }
}

impl Frontend for Onlooker<'_> {
    fn event(&self, event: Event) {
        let mut desk = self.shared.lock();
        let note = desk.teller.tell(&event);
        desk.publish(note);
        drop(desk);
        self.pass_on_notices();
        self.own.event(event);
    }

    /// No guest can grant anything.
    fn approve(&self, request: &ApprovalRequest<'_>) -> Approval {
        self.shared.lock().announce(&format!("{} needs a grant, which only the host can give", request.tool));
        self.own.approve(request)
    }

    fn take_interjections(&self) -> Vec<String> {
        let guests = std::mem::take(&mut self.shared.lock().interjections);
        [self.own.take_interjections(), guests].concat()
    }
}
