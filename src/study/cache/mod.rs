//! What has been computed, by a hash of all that it depends on.

pub mod entry;
mod inventory;
pub mod key;
pub mod loaded;
mod store;

pub use inventory::Inventory;
pub use key::Key;
pub use store::Cache;
