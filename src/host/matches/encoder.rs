//! A match's events, view and decision for one viewer, as the bytes of their messages.

use prost::Message;

use super::snapshot::Snapshot;
use crate::game::Viewer;
use crate::proto;
use crate::wire::{self, text};

#[derive(Clone, Copy)]
pub(super) struct Encoder<'a> {
    pub snapshot: &'a Snapshot,
    pub viewer: Viewer,
    pub include_text: bool,
}

impl Encoder<'_> {
    /// A [`proto::SeenEvent`]. Its text is made from what is left after the filter.
    pub fn event(self, event: proto::Event) -> Vec<u8> {
        let game = &self.snapshot.game;
        let mut seen = wire::seen(game.rules(), event, self.viewer);
        if self.include_text {
            seen.text = text::event_text(&self.snapshot.narrator(seen.seq), game, &seen);
        }
        seen.encode_to_vec()
    }

    /// A [`proto::View`].
    pub fn view(self) -> Vec<u8> {
        let (view, seq) = (self.snapshot.game.view(self.viewer), self.snapshot.seq);
        if !self.include_text {
            return wire::encoded_view(&view, seq);
        }
        let text = text::view_text(&self.snapshot.narrator(seq), &view);
        proto::View { text, ..wire::view(&view, seq) }.encode_to_vec()
    }

    /// The viewer's pending [`proto::Decision`]; no bytes if it has none.
    pub fn decision(self, now: i64) -> Vec<u8> {
        let Snapshot { game, seq, .. } = self.snapshot;
        let seat = self.viewer.seat().filter(|&seat| self.snapshot.deciding().contains(seat));
        let Some(seat) = seat else { return Vec::new() };
        let bytes = wire::encoded_decision(game, seat, *seq, self.snapshot.time_left_ms(seat, now));
        if !self.include_text {
            return bytes;
        }
        let (mut decision, view) =
            (wire::decoded(&bytes).unwrap_or_default(), game.view(self.viewer));
        text::add_decision_text(&self.snapshot.narrator(*seq), &view, &mut decision);
        decision.encode_to_vec()
    }
}
