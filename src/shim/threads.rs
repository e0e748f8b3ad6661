//! One thread serves all calls, since they mostly wait. A call that meets a large value leaves it for one of its own.

use std::cell::Cell;
use std::future::poll_fn;
use std::task::Poll;

use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::{JoinError, spawn_blocking, yield_now};

/// A message of this size takes about a millisecond to convert, which is worth a change of thread.
const LARGE: usize = 64 << 10;

/// Half of Tokio's pool, since a moved call may itself wait for a thread of it.
static THREADS: Semaphore = Semaphore::const_new(256);

tokio::task_local! {
    static WANTS_TO_MOVE: Cell<bool>;
}

/// Runs the operation as a task of its own, which goes on if the caller goes away, and which may be moved.
pub async fn spawn_movable<T: Send + 'static>(
    operation: impl Future<Output = T> + Send + 'static,
) -> Result<T, JoinError> {
    let mut operation = Box::pin(operation);
    let task = WANTS_TO_MOVE.scope(Cell::new(false), async move {
        let here = poll_fn(|context| match operation.as_mut().poll(context) {
            Poll::Pending if WANTS_TO_MOVE.with(Cell::get) => Poll::Ready(None),
            other => other.map(Some),
        });
        if let Some(done) = here.await {
            return Ok(done);
        }
        let Ok(_thread) = THREADS.try_acquire() else { return Ok(operation.await) };
        // Its sockets and timers, and the tasks that it spawns, stay with the serving thread.
        spawn_blocking(|| Handle::current().block_on(operation)).await
    });
    tokio::spawn(task).await?
}

/// To be awaited before work on this many bytes.
pub async fn move_if_large(bytes: usize) {
    if bytes >= LARGE && WANTS_TO_MOVE.try_with(|wish| wish.set(true)).is_ok() {
        yield_now().await;
    }
}

/// For such work outside an operation.
pub async fn aside_if_large<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, JoinError> {
    if bytes < LARGE { Ok(work()) } else { spawn_blocking(work).await }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_large_work_moves_and_others_are_served_meanwhile() {
        let (serving, (release, released)) = (std::thread::current().id(), std::sync::mpsc::channel());
        let (announce, begun) = tokio::sync::oneshot::channel();
        let large = spawn_movable(async move {
            move_if_large(LARGE).await;
            assert_ne!(std::thread::current().id(), serving);
            announce.send(()).unwrap();
            released.recv().unwrap()
        });
        let small = spawn_movable(async move {
            begun.await.unwrap();
            move_if_large(LARGE - 1).await;
            release.send(std::thread::current().id()).unwrap();
        });
        assert_eq!(tokio::join!(large, small).0.unwrap(), serving);
    }
}
