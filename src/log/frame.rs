//! What a replay shows: an event and the table after it, as one viewer may know them.

use super::Replay;
use crate::game::Viewer;
use crate::proto;
use crate::text::Narrator;
use crate::wire;

impl Replay<'_> {
    /// The last event taken. Whoever has the log may read every seat's remarks.
    pub(crate) fn seen(&self, viewer: Viewer) -> Option<proto::SeenEvent> {
        let record = self.log.event(self.seq())?;
        let seen = wire::seen(self.game().rules(), record.clone(), viewer);
        Some(proto::SeenEvent { remarks: record.remarks.clone(), ..seen })
    }

    pub(crate) fn frame(&self, viewer: Viewer) -> proto::Frame {
        let view = wire::view(&self.game().view(viewer), self.seq());
        proto::Frame { event: self.seen(viewer), view: Some(view) }
    }

    pub(crate) fn frame_with_text(&self, viewer: Viewer) -> proto::Frame {
        let (game, mut frame) = (self.game(), self.frame(viewer));
        let narrator = Narrator::new(game.rules().clone(), &self.lineup.names(self.seq()));
        if let (Some(event), Some(view)) = (&mut frame.event, &mut frame.view) {
            event.text = wire::text::event_text(&narrator, game, event);
            view.text = wire::text::view_text(&narrator, &game.view(viewer));
        }
        frame
    }
}
