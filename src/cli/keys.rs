//! `backnine keys`.

use std::io::Write;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::ensure;

use super::store_arg::{StoreArg, with_store};
use crate::proto::Timestamp;
use crate::store::{Digest, KeyRow, Purpose};

/// Make, list and revoke API keys
///
/// Once a store has had a key, its servers ask for one, unless they are started with --open. A key
/// owns the matches that it creates and the bot names that it uses first. Running servers follow
/// a change within a second or two.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  export BACKNINE_KEY=$(backnine keys create my-app --store golf.db)"
)]
pub(super) struct KeysArgs {
    #[command(subcommand)]
    action: KeysAction,
    #[command(flatten)]
    store: StoreArg,
}

#[derive(clap::Subcommand)]
enum KeysAction {
    /// Make a key and print it; only its hash is stored, so it cannot be shown again
    Create {
        /// What to call it: who or what it is for
        name: String,
    },
    /// List the keys' names
    List,
    /// Stop a key from working, for good
    Revoke {
        /// The key's name
        name: String,
    },
}

pub(super) fn run(args: KeysArgs) -> anyhow::Result<()> {
    let purpose = if matches!(args.action, KeysAction::Create { .. }) {
        Purpose::Administer
    } else {
        Purpose::Existing
    };
    with_store(&args.store.store, purpose, async |store| {
        let mut out = std::io::stdout();
        match args.action {
            KeysAction::Create { name } => {
                ensure!(
                    (1..=64).contains(&name.len()) && !name.contains(char::is_control),
                    "a key's name has 1 to 64 bytes, and no control characters"
                );
                let key = crate::host::new_key();
                let row = KeyRow {
                    name: name.clone(),
                    digest: Digest::of(&key),
                    created_ms: Timestamp::now().millis(),
                    revoked: false,
                };
                ensure!(
                    store.add_key(row).await?,
                    "there is already a key called {name:?}; pick another name"
                );
                writeln!(out, "{key}")?;
            }
            KeysAction::List => {
                for key in store.keys().await? {
                    let created = humantime::format_rfc3339_seconds(
                        UNIX_EPOCH + Duration::from_millis(key.created_ms as u64),
                    );
                    writeln!(
                        out,
                        "{created}  {:7}  {}",
                        if key.revoked { "revoked" } else { "active" },
                        super::plain(&key.name)
                    )?;
                }
            }
            KeysAction::Revoke { name } => ensure!(
                store.revoke_key(name.clone()).await?,
                "there is no key called {name:?}; see `backnine keys list`"
            ),
        }
        Ok(())
    })
}
