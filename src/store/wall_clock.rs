//! The wall time by which matches age. A system clock that jumps must not make a new match look
//! old, so a jump is believed only once it has lasted.

use std::sync::LazyLock;
use std::time::Instant;

use parking_lot::Mutex;

use crate::proto::Timestamp;

/// A smaller difference is drift, and no jump.
const DRIFT_MS: i64 = 2000;

const BELIEVED_AFTER_MS: i64 = 3_600_000;

/// The earliest and the latest that it may be now, in milliseconds since 1970. They differ only
/// after a jump.
pub(crate) fn wall_time_bounds() -> (i64, i64) {
    static CLOCK: LazyLock<(Instant, Mutex<WallClock>)> = LazyLock::new(|| {
        let offset = Timestamp::now().millis();
        (Instant::now(), Mutex::new(WallClock { offset, jump: None }))
    });
    CLOCK.1.lock().bounds(Timestamp::now().millis(), CLOCK.0.elapsed().as_millis() as i64)
}

struct WallClock {
    /// The wall time less the monotonic time, as believed.
    offset: i64,
    /// Another offset, and the monotonic time since which it has held.
    jump: Option<(i64, i64)>,
}

impl WallClock {
    fn bounds(&mut self, wall: i64, monotonic: i64) -> (i64, i64) {
        let offset = wall - monotonic;
        let is_near = |other: i64| (offset - other).abs() <= DRIFT_MS;
        let since = self.jump.filter(|&(jump, _)| is_near(jump)).map_or(monotonic, |jump| jump.1);
        self.jump = Some((offset, since));
        if is_near(self.offset) || monotonic - since >= BELIEVED_AFTER_MS {
            (self.offset, self.jump) = (offset, None);
        }
        let believed = monotonic + self.offset;
        (wall.min(believed), wall.max(believed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jump_either_way_is_believed_only_once_it_has_lasted() {
        for jump in [100 * 86_400_000, -100 * 86_400_000] {
            let mut clock = WallClock { offset: 0, jump: None };
            let doubt = |now: i64| (now.min(now + jump), now.max(now + jump));
            assert_eq!(clock.bounds(1000 + jump, 1000), doubt(1000));
            assert_eq!(clock.bounds(3500, 3500), (3500, 3500));
            for now in [5000, 4999 + BELIEVED_AFTER_MS] {
                assert_eq!(clock.bounds(now + jump, now), doubt(now));
            }
            let now = 5000 + BELIEVED_AFTER_MS;
            assert_eq!(clock.bounds(now + jump, now), (now + jump, now + jump));
        }
    }
}
