//! `backnine mcp`.

use super::server_arg::ServerArg;
use crate::client::Client;
use crate::server::{Options, Server};
use crate::tools::mcp;

/// Let an assistant play, replay and review, as an MCP server on stdin and stdout
///
/// With no --server it starts a private one, which has the built-in games and bots.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  backnine mcp
  backnine mcp --server 127.0.0.1:50051

In an assistant's settings:
  {"mcpServers": {"backnine": {"command": "backnine", "args": ["mcp"]}}}"#)]
pub(super) struct McpArgs {
    #[command(flatten)]
    server: ServerArg,
}

pub(super) fn run(args: McpArgs) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let ended = runtime.block_on(async {
        if args.server.server.is_some() {
            return mcp::serve(args.server.connect().await?).await;
        }
        let server = Server::start(Options::default()).await?;
        mcp::serve(Client::connect(&server.url, None, args.server.retry_policy()).await?).await
    });
    // A read of stdin cannot be cancelled.
    runtime.shutdown_background();
    ended
}
