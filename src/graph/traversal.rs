//! A graph function as a value.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::signature::{Algorithm, EdgeColumn};

/// One of the graph functions, with its options. [`GraphQuery`](super::GraphQuery) runs it.
#[derive(Clone, Debug)]
pub struct Traversal(pub(super) Arc<dyn Algorithm>);

impl Traversal {
    pub(super) fn new(algorithm: impl Algorithm + 'static) -> Self {
        Self(Arc::new(algorithm))
    }

    /// The names of the columns by which the result ascends. Empty if its order is unspecified.
    pub fn ordering(&self) -> &'static [&'static str] {
        self.0.signature().ordering
    }

    /// The name of the column that is read from the edges after their two ends, if any.
    pub fn edge_column(&self) -> Option<&str> {
        self.0.signature().edge_column.map(|column| match column {
            EdgeColumn::SortKey(name) | EdgeColumn::Weight(name) | EdgeColumn::Quantity(name) => {
                name
            }
        })
    }

    /// Whether the result for a part of the edges can replace that part. If so, the parts can be
    /// summarized apart, and one last call on the summaries gives the answer for the whole.
    pub fn summarizes(&self) -> bool {
        self.0.signature().summarizes
    }

    fn description(&self) -> String {
        format!("{:?}", self.0)
    }
}

// An algorithm is only its options, which no method changes, so a panic cannot leave it broken.
impl std::panic::UnwindSafe for Traversal {}
impl std::panic::RefUnwindSafe for Traversal {}

impl PartialEq for Traversal {
    fn eq(&self, other: &Self) -> bool {
        self.description() == other.description()
    }
}

impl Eq for Traversal {}

impl Hash for Traversal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.description().hash(state);
    }
}
