//! One stream with several readers, each of which takes the next item whenever it is ready for one.

use std::sync::{Arc, Mutex};
use std::task::{Context, Wake, Waker};

use datafusion::common::Result;
use datafusion::common::runtime::SpawnedTask;
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};

use super::context::joined;
use crate::lock::lock;

/// As [`share`], for `items` that may take long to poll. A task of its own does that, a little ahead.
pub(crate) fn share_slow<T: Send + 'static>(
    items: BoxStream<'static, Result<T>>,
    count: usize,
) -> Vec<BoxStream<'static, Result<T>>> {
    let start = async move {
        let (sender, receiver) = futures::channel::mpsc::channel(2 * count);
        // Sending fails only once no reader is left.
        let task = SpawnedTask::spawn(async move {
            items.map(Ok).forward(sender).await.ok();
            Ok(None)
        });
        // Joining passes on a panic, which would otherwise look like the end of the items.
        receiver.chain(stream::once(joined(task)).try_filter_map(async |none| Ok(none)))
    };
    share(stream::once(start).flatten().boxed(), count)
}

/// `count` streams that give each of `items` once among them. Polling `items` has to be quick.
///
/// An asynchronous lock would hand each turn to a task on the same thread, and so leave one core
/// with all the work.
pub(crate) fn share<T: Send + 'static>(
    items: BoxStream<'static, T>,
    count: usize,
) -> Vec<BoxStream<'static, T>> {
    let items = Arc::new(Mutex::new(items.fuse()));
    let readers = Arc::new(Readers(Mutex::new(vec![None; count])));
    let reader = |index: usize| {
        let (items, readers) = (Arc::clone(&items), Arc::clone(&readers));
        let all = Waker::from(Arc::clone(&readers));
        let next = move |task: &mut Context| {
            // Before the poll, so that no wake can slip in between.
            lock(&readers.0)[index] = Some(task.waker().clone());
            let next = lock(&items).poll_next_unpin(&mut Context::from_waker(&all));
            if next.is_ready() {
                lock(&readers.0)[index] = None;
                // More may be ready, and the stream promises no wake for those.
                all.wake_by_ref();
            }
            next
        };
        stream::poll_fn(next).boxed()
    };
    (0..count).map(reader).collect()
}

/// The readers that wait for an item.
struct Readers(Mutex<Vec<Option<Waker>>>);

impl Wake for Readers {
    fn wake(self: Arc<Self>) {
        let waiting = Vec::from_iter(lock(&self.0).iter_mut().filter_map(Option::take));
        waiting.into_iter().for_each(Waker::wake);
    }
}
