//! The distance and the quantity of the path that a [`Walk`] is on.

use std::ops::Range;
use std::sync::Arc;

use super::factors::{Factors, Floats, Integers};
use super::lengths::Lengths;
use super::walk::Walk;
use crate::graph::build::{Numbers, View, WeightType};
use crate::graph::output::Column;

/// A number that is built up along the current path: its distance, or its quantity.
pub(crate) trait PathSum: Send {
    /// Called when `walk` has entered a node by these `edges`, which are repeats, or by none at a source.
    fn extend(&mut self, walk: &Walk, edges: Range<usize>);

    /// Gives a row the current path's number, or else says that it overflows.
    fn record(&mut self) -> std::result::Result<(), String>;

    fn take_column(&mut self) -> Column;
}

/// A [`PathSum`] of `T`s. `next` gives a step's number from the one before it, or `None` on an overflow.
struct Running<T, F, C> {
    start: T,
    next: F,
    column: C,
    overflow: String,
    /// For each node of the current path.
    along: Vec<Option<T>>,
    rows: Vec<T>,
}

fn running<T: Copy + Send + 'static>(
    start: T,
    next: impl Fn(T, &Walk, Range<usize>) -> Option<T> + Send + 'static,
    column: impl Fn(Vec<T>) -> Column + Send + 'static,
    overflow: String,
) -> Box<dyn PathSum> {
    let (along, rows) = (Vec::new(), Vec::new());
    Box::new(Running {
        start,
        next,
        column,
        overflow,
        along,
        rows,
    })
}

impl<T, F, C> PathSum for Running<T, F, C>
where
    T: Copy + Send,
    F: Fn(T, &Walk, Range<usize>) -> Option<T> + Send,
    C: Fn(Vec<T>) -> Column + Send,
{
    fn extend(&mut self, walk: &Walk, edges: Range<usize>) {
        self.along.truncate(walk.len() - 1);
        self.along.push(match self.along.last() {
            Some(before) => before.and_then(|before| (self.next)(before, walk, edges)),
            None => Some(self.start),
        });
    }

    fn record(&mut self) -> std::result::Result<(), String> {
        let number = self.along.last().copied().flatten();
        self.rows.push(number.ok_or_else(|| self.overflow.clone())?);
        Ok(())
    }

    fn take_column(&mut self) -> Column {
        (self.column)(std::mem::take(&mut self.rows))
    }
}

/// Of repeated edges, the least weight counts.
pub(crate) fn distances(graph: &View, weight_type: WeightType) -> Box<dyn PathSum> {
    fn of<L: Lengths>(lengths: L) -> Box<dyn PathSum> {
        let (overflow, own) = (
            format!("the distance overflows {}", lengths.result_type()),
            lengths.clone(),
        );
        let next = move |before, walk: &Walk, edges: Range<usize>| {
            let weights = edges.map(|nth| own.of(walk.graph.edges.all_values()[walk.edge(nth)]));
            Some(own.add(before, weights.min()?)).filter(|sum| *sum < own.too_great())
        };
        running(
            L::Length::default(),
            next,
            move |rows| lengths.column(rows),
            overflow,
        )
    }
    match weight_type {
        WeightType::Decimal(_) => of(Arc::clone(&graph.decimals)),
        lengths => of(lengths),
    }
}

/// The quantities of repeated edges add up.
pub(crate) fn products(quantities: Arc<Numbers>, weight_type: WeightType) -> Box<dyn PathSum> {
    fn of<F: Factors>(factors: F, quantities: Arc<Numbers>) -> Box<dyn PathSum> {
        let next = move |before, walk: &Walk, mut edges: Range<usize>| {
            edges.try_fold(F::Total::default(), |total, nth| {
                let row = walk.graph.edges.all_rows()[walk.edge(nth)];
                factors.add_product(total, before, quantities.values[row as usize])
            })
        };
        running(
            F::ONE,
            next,
            F::column,
            format!("the quantity overflows {}", F::TYPE.data_type()),
        )
    }
    match weight_type {
        WeightType::Decimal(_) => of(Arc::clone(&quantities.decimals), quantities),
        WeightType::Float => of(Floats, quantities),
        _ => of(Integers, quantities),
    }
}
