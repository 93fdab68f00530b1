use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;

#[derive(Default)]
struct Worker {
    done: AtomicU64,
}

#[inline(never)]
fn count(counter: &AtomicU64) {
    for _ in 0..10_000_000 {
        counter.fetch_add(1, Relaxed);
    }
}

fn main() {
    let index = std::env::args().count();
    let workers: Vec<Worker> = (0..index + 2).map(|_| Worker::default()).collect();
    let common = Arc::new(Worker::default());

    count(&workers[index].done);
    count(&common.done);
    for _ in 0..5_000_000 {
        drop(common.clone());
    }
}
