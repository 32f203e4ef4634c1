//! What the benchmarks reach. None of it is part of the stable interface.

macro_rules! open {
    ($($name:ident),*) => {
        $(pub mod $name {
            pub use crate::$name::*;
        })*
    };
}

open!(classify, data, extract, random, settings, solve, tensor);
