//! `backnine import`.

use std::path::PathBuf;

use anyhow::Context;

use super::server_arg::ServerArg;
use super::{log_arg, tickets};
use crate::proto;
use crate::store::random_id;

/// Store finished matches on a server, each under a new id
#[derive(clap::Args)]
#[command(after_help = "Example:\n  backnine import logs --listed --server 127.0.0.1:50051")]
pub(super) struct ImportArgs {
    /// Logs that verify, folders of them, or - for stdin
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    /// Let anyone find and export them
    #[arg(long)]
    listed: bool,
    #[command(flatten)]
    server: ServerArg,
    /// Print each match's Tickets as a line of JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: ImportArgs) -> anyhow::Result<()> {
    let paths = log_arg::expand(&args.logs)?;
    tokio::runtime::Runtime::new()?.block_on(async {
        let client = args.server.connect().await?;
        for path in paths {
            let (request_id, file) = (random_id(), log_arg::bytes(&path)?);
            let request = proto::ImportLogRequest { request_id, file, listed: args.listed };
            let stored =
                client.call(async || client.replays().import_log(request.clone()).await).await;
            let stored = stored.with_context(|| log_arg::name(&path))?;
            let mut tickets = stored.tickets.unwrap_or_default();
            // Nobody plays a match that is over.
            tickets.seat_tokens.clear();
            tickets::print(&tickets, &log_arg::name(&path), args.json)?;
        }
        Ok(())
    })
}
