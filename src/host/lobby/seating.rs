//! Changes of seats that may name a bot, which must first be looked up.

use std::sync::Arc;

use super::creation::Lobby;
use crate::host::auth::Caller;
use crate::host::error::Result;
use crate::host::matches::{
    BotLookup, Draft, LiveMatch, LiveState, Snapshot, draft_set_seat, draft_start, parse_id,
};
use crate::proto::{self, PlayerKind};

impl Lobby {
    pub async fn start(&self, caller: Caller, request: proto::StartMatchRequest) -> Result<()> {
        let live = self.matches.cache.get(parse_id(&request.match_id)?).await?;
        let bot =
            self.look_up(&live, Some(&*request.fill_with).filter(|name| !name.is_empty())).await;
        let start = move |live: &LiveMatch, state: &LiveState, draft: &mut Draft| {
            draft_start(live, &state.snapshot, draft, caller, (&request.fill_with, &bot))
        };
        self.matches.commit(live, start).await
    }

    /// Gives the seat's new token, or an empty one if it gets none.
    pub async fn set_seat(&self, caller: Caller, request: proto::SetSeatRequest) -> Result<String> {
        let live = self.matches.cache.get(parse_id(&request.match_id)?).await?;
        let named = request.player.as_ref().filter(|player| player.kind() == PlayerKind::Bot);
        let bot = self.look_up(&live, named.map(|player| &*player.name)).await;
        let auth = self.matches.auth.clone();
        let set = move |live: &LiveMatch, state: &LiveState, draft: &mut Draft| {
            draft_set_seat(&auth, live, state, draft, caller, (&request, &bot))
        };
        self.matches.commit(live, set).await
    }

    async fn look_up(&self, live: &Arc<LiveMatch>, bot: Option<&str>) -> BotLookup {
        let Some(name) = bot else { return Ok(None) };
        let wanted = name.to_owned();
        let read = move |_: &LiveMatch, snapshot: &Snapshot| {
            let is_seated = snapshot.players.iter().any(|it| it.bot_name() == Some(&wanted));
            Ok((snapshot.game.rules().clone(), is_seated))
        };
        let (rules, is_seated) = self.matches.check(live, read).await?;
        if !is_seated {
            self.remote_bots.check_room(name, false)?;
        }
        self.bot_owner(name, &rules).await
    }
}
