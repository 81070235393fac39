//! A match as lists, feeds and views describe it. The store keeps that in two parts, each derived
//! from the snapshot: a turn, which every commit rewrites, and a summary, which few do.

use prost::Message;

use super::live::LiveMatch;
use super::occupants::Occupant;
use super::record::CommitRecord;
use super::snapshot::Snapshot;
use crate::game::Viewer;
use crate::host::service_time::ServiceTime;
use crate::log::is_outside_play;
use crate::proto::{self, MatchState, event::Kind};
use crate::rules::Seat;
use crate::store::{IndexEntry, Searchable, Summary, Turn};

impl LiveMatch {
    /// All but the turn, with the app's own data. Only [`complete`] makes it fit to show. `last` is
    /// the match's last event.
    pub fn describe(&self, snapshot: &Snapshot, last: Option<&proto::Event>) -> proto::Match {
        let (config, spec) = (self.config(), snapshot.game.rules().spec());
        let header = config.header;
        let player = |(seat, player): (Seat, &proto::Player)| proto::Player {
            kind: player.kind,
            stand_in: player.stand_in,
            name: snapshot.player(seat).name.to_string(),
            awaited: snapshot.state() == MatchState::Waiting && snapshot.awaited.contains(seat),
            user_id: snapshot.player(seat).user_id.to_string(),
        };
        let (end, end_time) = match last.map(|event| (&event.kind, event.time)) {
            Some((Some(Kind::MatchEnded(end)), time)) => (end.clone(), time),
            _ => Default::default(),
        };
        proto::Match {
            match_id: header.match_id,
            rules: Some(proto::Rules {
                name: spec.name.clone(),
                title: spec.title.clone(),
                ..Default::default()
            }),
            players: snapshot
                .game
                .seats()
                .iter()
                .zip(snapshot.roster.lineup.players())
                .map(player)
                .collect(),
            state: snapshot.state().into(),
            practice: self.practice,
            listed: self.listed,
            ephemeral: self.ephemeral,
            clock: header.clock,
            commitment: header.commitment,
            create_time: header.create_time,
            managed: header.managed,
            shared_controls: config.shared_controls,
            timeout_bot: header.timeout_bot,
            rematch_of: header.rematch_of,
            paused: snapshot.is_paused(),
            labels: config.labels,
            end_time,
            end_reason: end.reason,
            ranks: if end.winners.is_empty() { Vec::new() } else { end.ranks },
            winners: end.winners,
            totals: end.totals,
            ..Default::default()
        }
    }

    pub fn summary(&self, snapshot: &Snapshot, last: Option<&proto::Event>) -> Summary {
        let (described, state) = (self.describe(snapshot, last), snapshot.state());
        let user_ids = snapshot.players.iter().map(|player| &*player.user_id);
        let end_ms = described.end_time.map_or(0, proto::Timestamp::millis);
        let searchable = Searchable {
            owner: self.owner,
            listed: self.listed,
            state,
            end_ms: (state == MatchState::Ended).then_some(end_ms),
            game: snapshot.game.rules().name(),
            user_ids: &user_ids.filter(|id| !id.is_empty()).collect::<Vec<_>>(),
            labels: &described.labels,
        };
        let remote = snapshot.players.iter().filter(|player| player.occupant == Occupant::Remote);
        let mut bots: Vec<String> = remote.map(|player| player.name.to_string()).collect();
        bots.sort();
        bots.dedup();
        Summary { state, entries: searchable.entries(), encoded: described.encode_to_vec(), bots }
    }

    pub fn turn(&self, snapshot: &Snapshot) -> Turn {
        let mut turn = Turn {
            hole: snapshot.game.view(Viewer::Spectator).hole(),
            deadline: snapshot.next_deadline().map(|(deadline, _)| deadline),
            ..Turn::default()
        };
        for seat in snapshot.deciding().iter() {
            turn.seats |= 1 << seat.index();
            let player = snapshot.player(seat);
            let owner = self.owner.filter(|_| !player.is_bot() && !player.user_id.is_empty());
            turn.entries.extend(owner.map(|owner| IndexEntry::to_move(owner, &player.user_id)));
        }
        turn
    }
}

/// Whether a record holds anything but ordinary play.
pub(super) fn changes_summary(record: &CommitRecord) -> bool {
    let mut kinds = record.events.iter().filter_map(|event| event.kind.as_ref());
    kinds.any(|kind| is_outside_play(kind) || matches!(kind, Kind::MatchEnded(_)))
}

/// Adds the turn to a description, and removes the app's own data unless it is for the owner.
pub(in crate::host) fn complete(
    described: &mut proto::Match,
    turn: &Turn,
    time: &ServiceTime,
    for_owner: bool,
) {
    described.to_move = (0..u32::BITS).filter(|seat| turn.seats >> seat & 1 == 1).collect();
    described.deadline = turn.deadline.map(|deadline| time.wall_time(deadline));
    described.hole = turn.hole;
    if !for_owner {
        described.labels.clear();
        described.players.iter_mut().for_each(|player| player.user_id.clear());
    }
}
