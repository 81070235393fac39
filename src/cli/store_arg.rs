//! The `--store` flag.

use std::sync::Arc;

use crate::store::{self, Purpose, Store};

#[derive(clap::Args)]
pub(super) struct StoreArg {
    /// Where matches are kept: an SQLite file, postgres://…, or memory
    #[arg(
        long,
        env = "BACKNINE_STORE",
        hide_env_values = true,
        value_name = "STORE",
        default_value = "backnine.db",
        global = true
    )]
    pub store: String,
}

/// Opens a store, perhaps beside a server, for the length of one piece of work.
pub(super) fn with_store<T>(
    address: &str,
    purpose: Purpose,
    work: impl AsyncFnOnce(Arc<dyn Store>) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    anyhow::ensure!(
        address != "memory",
        "a store in memory belongs to one server; name a file or postgres://…"
    );
    tokio::runtime::Runtime::new()?.block_on(async {
        let store = store::open(address, purpose, store::commit_sizes()).await?;
        let outcome = work(store.clone()).await;
        store.close().await;
        outcome
    })
}
