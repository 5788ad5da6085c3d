//! Reaching a session from something that the session itself holds.

use std::fmt::{self, Debug, Formatter};

use datafusion::common::{Result, internal_datafusion_err};
use datafusion::execution::SessionState;
use datafusion::prelude::SessionContext;

/// Does not keep the session alive.
pub(crate) struct SessionHandle(Box<dyn Fn() -> Option<SessionState> + Send + Sync>);

impl SessionHandle {
    pub(crate) fn new(ctx: &SessionContext) -> Self {
        let state = ctx.state_weak_ref();
        Self(Box::new(move || Some(state.upgrade()?.read().clone())))
    }

    pub(crate) fn state(&self) -> Result<SessionState> {
        self.0().ok_or_else(|| internal_datafusion_err!("the session has ended"))
    }
}

impl Debug for SessionHandle {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("SessionHandle")
    }
}
