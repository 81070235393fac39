//! `backnine keys`.

use std::io::Write;
use std::time::Duration;

use anyhow::ensure;

use super::store_arg::{StoreArg, with_store};
use crate::host::new_key;
use crate::proto::Timestamp;
use crate::store::{Digest, Purpose, Store};

/// Make, replace, list and revoke API keys
///
/// Once a store has had a key, its servers ask for one, unless they are started with --open. Each
/// key belongs to an account, which owns the matches that it creates and the bot names that it uses
/// first. Running servers follow a change within a second or two.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  export BACKNINE_KEY=$(backnine keys create my-app --store golf.db)
  backnine keys rotate my-app --grace 1h --store golf.db")]
pub(super) struct KeysArgs {
    #[command(subcommand)]
    action: KeysAction,
    #[command(flatten)]
    store: StoreArg,
}

#[derive(clap::Subcommand)]
enum KeysAction {
    /// Make an account and print its key; only the key's hash is stored, so it cannot be shown again
    Create {
        /// What to call the account: who or what it is for
        name: String,
    },
    /// Print a new key for an account, which keeps its matches and bots, and stop its old keys
    Rotate {
        /// The account's name
        name: String,
        /// How long the old keys go on working, such as 1h
        #[arg(long, value_name = "TIME", default_value = "0s", value_parser = super::parse_timeout)]
        grace: Duration,
    },
    /// List the keys: when each was made, whether it works, its account, and when any grace ends
    List,
    /// Stop all of an account's keys from working, for good; `rotate` can give it a new one
    Revoke {
        /// The account's name
        name: String,
    },
}

pub(super) fn run(args: KeysArgs) -> anyhow::Result<()> {
    let purpose = match args.action {
        KeysAction::Create { .. } => Purpose::Administer,
        KeysAction::Rotate { .. } => Purpose::Migrate,
        KeysAction::List => Purpose::Read,
        KeysAction::Revoke { .. } => Purpose::Revoke,
    };
    with_store(&args.store.store, purpose, async |store| {
        let (now, key) = (Timestamp::now().millis(), new_key());
        let missing =
            |name| format!("there is no account called {name:?}; see `backnine keys list`");
        match args.action {
            KeysAction::Create { name } => {
                ensure!(
                    (1..=64).contains(&name.len()) && !name.contains(char::is_control),
                    "an account's name has 1 to 64 bytes, and no control characters"
                );
                ensure!(
                    store.add_account(name.clone(), Digest::of(&key), now).await?,
                    "there is already an account called {name:?}; `keys rotate` gives it a new key"
                );
            }
            KeysAction::Rotate { name, grace } => {
                let expires = now.saturating_add(grace.as_millis().try_into().unwrap_or(i64::MAX));
                let rotated = store.rotate_key(name.clone(), Digest::of(&key), now, expires);
                ensure!(rotated.await?, missing(name));
            }
            KeysAction::List => return list(&*store, now).await,
            KeysAction::Revoke { name } => {
                ensure!(store.revoke_keys(name.clone()).await?, missing(name));
                return Ok(());
            }
        }
        Ok(writeln!(std::io::stdout(), "{key}")?)
    })
}

async fn list(store: &dyn Store, now: i64) -> anyhow::Result<()> {
    for key in store.keys().await? {
        let time = |ms| super::time_text(Timestamp::from_millis(ms));
        let (created, name) = (time(key.created_ms), super::plain(&key.name));
        let status = if key.is_active(now) { "active" } else { "revoked" };
        let grace = key.expires_ms.filter(|_| key.is_active(now));
        let until = grace.map(|ms| format!("  (until {})", time(ms))).unwrap_or_default();
        writeln!(std::io::stdout(), "{created}  {status:7}  {name}{until}")?;
    }
    Ok(())
}
