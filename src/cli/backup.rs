//! `backnine backup`.

use std::path::PathBuf;

use super::store_arg::{StoreArg, with_store};
use crate::store::Purpose;

/// Copy an SQLite store to a new file, safely, even while a server uses it
///
/// The copy holds every move that was acknowledged before the command began. It is written as
/// FILE.*.partial, and gets its name once it is whole. To restore it, serve it. For PostgreSQL,
/// use `pg_dump --schema backnine`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  backnine backup --store golf.db golf-monday.db")]
pub(super) struct BackupArgs {
    /// The file to write, which must not exist
    file: PathBuf,
    #[command(flatten)]
    store: StoreArg,
}

pub(super) fn run(args: BackupArgs) -> anyhow::Result<()> {
    with_store(&args.store.store, Purpose::Read, async |store| Ok(store.backup(&args.file).await?))
}
