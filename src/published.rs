//! The papers' tables.
