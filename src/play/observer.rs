//! Watching a match while the loop plays it.

use crate::game::{Event, Match};

/// Sees every event of a match, hidden cards included.
///
/// A closure of `(&Match, &Event)` is one. So are `()`, which costs nothing, an `Option` of one,
/// and a pair of them.
pub trait Observer {
    /// `before` is the match that the event is about to change.
    fn observe(&mut self, before: &Match, event: &Event);
}

impl Observer for () {
    #[inline(always)]
    fn observe(&mut self, _: &Match, _: &Event) {}
}

impl<F: FnMut(&Match, &Event)> Observer for F {
    #[inline(always)]
    fn observe(&mut self, before: &Match, event: &Event) {
        self(before, event);
    }
}

impl<O: Observer> Observer for Option<O> {
    #[inline(always)]
    fn observe(&mut self, before: &Match, event: &Event) {
        if let Some(observer) = self {
            observer.observe(before, event);
        }
    }
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    #[inline(always)]
    fn observe(&mut self, before: &Match, event: &Event) {
        self.0.observe(before, event);
        self.1.observe(before, event);
    }
}
