//! Nonnegative Tucker decompositions: sample i is G_i ×₁ A⁽¹⁾ ×₂ A⁽²⁾ …, with factors A⁽ʲ⁾ (n_j×r_j)
//! that all samples share, and a core G_i of its own.

mod decomposition;
mod descent;
pub mod factors;
pub mod frobenius;
pub mod manhattan;
mod point;
pub mod ranks;
mod splitting;
pub mod state;
mod sums;
mod target;
#[cfg(test)]
mod tests;
