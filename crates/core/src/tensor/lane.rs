//! Numbers that go through the same arithmetic, on the widest instructions at hand.
//!
//! The solvers repeat small problems many times: one for each sample, or for each row of a factor. Putting eight
//! problems side by side, or sixteen in single precision, vectorises them fully, whatever their sizes.

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

use super::precision::Real;

/// The numbers in a [`Lane`] of double precision.
pub const WIDTH: usize = 8;

/// One entry of each of `N` problems, aligned for the widest registers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(64))]
pub struct Lane<T = f64, const N: usize = WIDTH>(pub [T; N]);

/// A lane of single precision.
pub type Single = Lane<f32, 16>;

// SAFETY: these lanes hold nothing but numbers, which fill whole multiples of their alignment.
unsafe impl<T: Pod, const N: usize> Zeroable for Lane<T, N> {}
unsafe impl Pod for Lane {}
unsafe impl Pod for Single {}
unsafe impl Pod for Lane<f32, 64> {}

impl Lane {
    pub const ZERO: Self = Self([0.0; WIDTH]);

    pub fn sum(self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

/// A lane of either precision, and the instructions on the registers that make it up.
pub trait Lanes: Pod + Send + Sync {
    type Number: Real + Operand<Self>;
    type Register<S: Simd>: Pod;
    const WIDTH: usize = size_of::<Self>() / size_of::<Self::Number>();
    const ZERO: Self;

    fn splat<S: Simd>(simd: S, value: Self::Number) -> Self::Register<S>;
    fn add<S: Simd>(simd: S, operands: [Self::Register<S>; 2]) -> Self::Register<S>;
    fn sub<S: Simd>(simd: S, operands: [Self::Register<S>; 2]) -> Self::Register<S>;
    fn mul<S: Simd>(simd: S, operands: [Self::Register<S>; 2]) -> Self::Register<S>;
    fn div<S: Simd>(simd: S, operands: [Self::Register<S>; 2]) -> Self::Register<S>;
    fn max<S: Simd>(simd: S, operands: [Self::Register<S>; 2]) -> Self::Register<S>;
    fn min<S: Simd>(simd: S, operands: [Self::Register<S>; 2]) -> Self::Register<S>;
    fn sqrt<S: Simd>(simd: S, operands: [Self::Register<S>; 1]) -> Self::Register<S>;
    fn mul_add<S: Simd>(simd: S, operands: [Self::Register<S>; 3]) -> Self::Register<S>;
    fn select_equal<S: Simd>(simd: S, operands: [Self::Register<S>; 4]) -> Self::Register<S>;

    /// How many registers a lane takes.
    #[inline(always)]
    fn parts<S: Simd>() -> usize {
        size_of::<Self>() / size_of::<Self::Register<S>>()
    }

    #[inline(always)]
    fn registers<S: Simd>(&mut self) -> &mut [Self::Register<S>] {
        split_mut(std::slice::from_mut(self))
    }

    /// The number of problem `index`.
    #[inline(always)]
    fn get(&self, index: usize) -> f64 {
        flat(std::slice::from_ref(self))[index].widen()
    }

    #[inline(always)]
    fn set(&mut self, index: usize, value: f64) {
        flat_mut(std::slice::from_mut(self))[index] = Real::narrow(value);
    }

    #[inline(always)]
    fn from_fn(mut value: impl FnMut(usize) -> f64) -> Self {
        let mut lane = Self::ZERO;
        for index in 0..Self::WIDTH {
            lane.set(index, value(index));
        }
        lane
    }

    /// The sum over all problems, in double precision.
    fn total(self) -> f64 {
        let part = |first: usize| Lane(std::array::from_fn(|index| self.get(first + index))).sum();
        (0..Self::WIDTH).step_by(WIDTH).map(part).sum()
    }

    /// The numbers of all problems.
    fn values(self) -> impl Iterator<Item = f64> {
        (0..Self::WIDTH).map(move |index| self.get(index))
    }
}

macro_rules! lanes {
    ($lane:ty, $number:ty, $register:ident, $splat:ident, $equal:ident, $select:ident,
     $($name:ident($($operand:ident),*; $count:literal) = $instruction:ident),*) => {
        impl Lanes for $lane {
            type Number = $number;
            type Register<S: Simd> = S::$register;
            const ZERO: Self = Self([0.0; <Self as Lanes>::WIDTH]);

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: $number) -> S::$register {
                simd.$splat(value)
            }

            $(
                #[inline(always)]
                fn $name<S: Simd>(simd: S, [$($operand),*]: [S::$register; $count]) -> S::$register {
                    simd.$instruction($($operand),*)
                }
            )*

            #[inline(always)]
            fn select_equal<S: Simd>(simd: S, [a, b, then, otherwise]: [S::$register; 4]) -> S::$register {
                simd.$select(simd.$equal(a, b), then, otherwise)
            }
        }

        impl Operand<$lane> for $number {
            #[inline(always)]
            fn register<S: Simd>(&self, simd: S, _: usize) -> S::$register {
                simd.$splat(*self)
            }
        }
    };
}

lanes! {
    Lane, f64, f64s, splat_f64s, equal_f64s, select_f64s,
    add(a, b; 2) = add_f64s, sub(a, b; 2) = sub_f64s, mul(a, b; 2) = mul_f64s, div(a, b; 2) = div_f64s,
    max(a, b; 2) = max_f64s, min(a, b; 2) = min_f64s, sqrt(a; 1) = sqrt_f64s, mul_add(a, b, c; 3) = mul_add_e_f64s
}
lanes! {
    Single, f32, f32s, splat_f32s, equal_f32s, select_f32s,
    add(a, b; 2) = add_f32s, sub(a, b; 2) = sub_f32s, mul(a, b; 2) = mul_f32s, div(a, b; 2) = div_f32s,
    max(a, b; 2) = max_f32s, min(a, b; 2) = min_f32s, sqrt(a; 1) = sqrt_f32s, mul_add(a, b, c; 3) = mul_add_e_f32s
}

/// A number that all problems of a lane `L` share, or such a lane with one for each.
pub trait Operand<L: Lanes>: Copy {
    /// One of the registers that make up [`Self::spread`].
    fn register<S: Simd>(&self, simd: S, index: usize) -> L::Register<S>;

    #[inline(always)]
    fn spread<S: Simd>(&self, simd: S) -> L {
        let mut out = L::ZERO;
        for index in 0..L::parts::<S>() {
            out.registers::<S>()[index] = self.register(simd, index);
        }
        out
    }
}

impl<L: Lanes> Operand<L> for L {
    #[inline(always)]
    fn register<S: Simd>(&self, _: S, index: usize) -> L::Register<S> {
        split(std::slice::from_ref(self))[index]
    }
}

/// Half of a [`Single`], as an operand in double precision.
pub type Half = [f32; WIDTH];

impl Operand<Lane> for Half {
    #[inline(always)]
    fn register<S: Simd>(&self, simd: S, index: usize) -> S::f64s {
        let [a, b, c, d, e, f, g, h] = *self;
        Lane([a.into(), b.into(), c.into(), d.into(), e.into(), f.into(), g.into(), h.into()]).register(simd, index)
    }
}

/// The numbers of `lanes`, in memory order.
#[inline(always)]
pub fn flat<L: Lanes>(lanes: &[L]) -> &[L::Number] {
    split(lanes)
}

/// The numbers of `lanes`, in memory order.
#[inline(always)]
pub fn flat_mut<L: Lanes>(lanes: &mut [L]) -> &mut [L::Number] {
    split_mut(lanes)
}

/// How many `Part`s make up a `Whole`.
const fn ratio<Whole, Part>() -> usize {
    assert!(size_of::<Whole>().is_multiple_of(size_of::<Part>()) && align_of::<Whole>() >= align_of::<Part>());
    size_of::<Whole>() / size_of::<Part>()
}

/// bytemuck's `cast_slice`, checked while compiling. Its checks at run time would stay in the inner loops.
#[inline(always)]
fn split<L: Pod, Part: Pod>(lanes: &[L]) -> &[Part] {
    // SAFETY: both types are plain data, and `ratio` checks their sizes and alignments.
    unsafe { std::slice::from_raw_parts(lanes.as_ptr().cast(), lanes.len() * const { ratio::<L, Part>() }) }
}

#[inline(always)]
fn split_mut<L: Pod, Part: Pod>(lanes: &mut [L]) -> &mut [Part] {
    // SAFETY: as in `split`.
    unsafe { std::slice::from_raw_parts_mut(lanes.as_mut_ptr().cast(), lanes.len() * const { ratio::<L, Part>() }) }
}

/// Compiles `$body` once for each instruction set, and runs the best that this processor has.
/// Whatever the body calls must be `#[inline(always)]` to gain from it.
macro_rules! vectorised {
    (|$simd:ident| $body:expr) => {
        vectorised!($simd, $body, V4 "x86_64", V3 "x86_64", Neon "aarch64")
    };
    ($simd:ident, $body:expr, $($set:ident $processor:literal),*) => {
        match pulp::Arch::new() {
            $(
                #[cfg(target_arch = $processor)]
                pulp::Arch::$set($simd) => {
                    pulp::Simd::vectorize($simd, $crate::tensor::lane::once(#[inline(always)] || $body))
                }
            )*
            _ => {
                let $simd = pulp::Scalar;
                $crate::tensor::lane::apart(|| $body)
            }
        }
    };
}
pub(crate) use vectorised;

/// The widest vectors that the kernels use here.
pub fn instruction_set() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    match pulp::Arch::new() {
        pulp::Arch::V4(_) => return "x86_64 AVX-512",
        pulp::Arch::V3(_) => return "x86_64 AVX2",
        _ => {}
    }
    std::env::consts::ARCH
}

/// Makes a closure `FnOnce` alone. Any other is called through a shim, which the compiler may leave
/// out of line, and so without the vector instructions.
#[inline(always)]
pub fn once<T, F: FnOnce() -> T>(closure: F) -> F {
    closure
}

/// Runs `work` in a function of its own, so that a caller which skips it need not set up its registers and stack.
#[inline(never)]
pub fn apart<T>(work: impl FnOnce() -> T) -> T {
    work()
}

macro_rules! lanewise {
    ($(#[$doc:meta])* $name:ident($($operand:ident),*) = $instruction:ident) => {
        $(#[$doc])*
        #[inline(always)]
        fn $name<L: Lanes>(self, $($operand: L),*) -> L {
            let mut out = L::ZERO;
            for index in 0..L::parts::<Self>() {
                out.registers::<Self>()[index] = L::$instruction(self, [$($operand.register(self, index)),*]);
            }
            out
        }
    };
}

/// Arithmetic on lanes, for use inside [`vectorised`].
pub trait Arithmetic: Simd {
    lanewise!(plus(a, b) = add);
    lanewise!(minus(a, b) = sub);
    lanewise!(times(a, b) = mul);
    lanewise!(over(a, b) = div);
    lanewise!(larger(a, b) = max);
    lanewise!(smaller(a, b) = min);
    lanewise!(root(a) = sqrt);
    lanewise!(
        /// a·b + c
        fused(a, b, c) = mul_add
    );
    lanewise!(
        /// `then` where `a` equals `b`, and else `otherwise`. NaN equals nothing.
        if_equal(a, b, then, otherwise) = select_equal
    );

    /// `value` in every place.
    #[inline(always)]
    fn all<L: Lanes>(self, value: f64) -> L {
        L::Number::narrow(value).spread(self)
    }

    /// Eight of the problems of `lane`, those numbered `part`, in double precision.
    #[inline(always)]
    fn double<L: Lanes>(self, lane: &L, part: usize) -> Lane {
        let lanes = std::slice::from_ref(lane);
        if L::WIDTH == WIDTH { split(lanes)[0] } else { split::<L, Half>(lanes)[part].spread(self) }
    }

    /// `value`, but zero where `sample` is missing (NaN).
    #[inline(always)]
    fn masked<L: Lanes>(self, sample: L, value: L) -> L {
        self.if_equal(sample, sample, value, L::ZERO)
    }

    /// Σ left_k · right_k, in four running sums that do not wait for one another.
    #[inline(always)]
    fn dot<L: Lanes>(self, left: &[impl Operand<L>], right: &[impl Operand<L>]) -> L {
        let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<4>(), right.as_chunks::<4>());
        let mut sums = [L::ZERO; 4];
        for (a, b) in left.iter().zip(right) {
            for index in 0..4 {
                sums[index] = self.fused(a[index].spread(self), b[index].spread(self), sums[index]);
            }
        }
        for (a, b) in left_rest.iter().zip(right_rest) {
            sums[0] = self.fused(a.spread(self), b.spread(self), sums[0]);
        }
        self.plus(self.plus(sums[0], sums[1]), self.plus(sums[2], sums[3]))
    }

    /// out += scale · values
    #[inline(always)]
    fn add_scaled<L: Lanes>(self, out: &mut [L], scale: L, values: &[impl Operand<L>]) {
        for (out, value) in out.iter_mut().zip(values) {
            *out = self.fused(scale, value.spread(self), *out);
        }
    }
}

impl<S: Simd> Arithmetic for S {}

/// Σ left_k · right_k for each problem.
pub fn dot<L: Lanes>(left: &[impl Operand<L>], right: &[impl Operand<L>]) -> L {
    vectorised!(|simd| simd.dot(left, right))
}

/// out += scale · values
pub fn add_scaled<L: Lanes>(out: &mut [L], scale: impl Operand<L>, values: &[impl Operand<L>]) {
    vectorised!(|simd| simd.add_scaled(out, scale.spread(simd), values))
}

/// [`Arithmetic::double`] of all `lanes`. Any copy goes into `room`.
pub fn doubles<'a, L: Lanes>(lanes: &'a [L], part: usize, room: &'a mut Vec<Lane>) -> &'a [Lane] {
    if L::WIDTH == WIDTH {
        return bytemuck::cast_slice(lanes);
    }
    room.resize(room.len().max(lanes.len()), Lane::ZERO);
    vectorised!(|simd| for (out, lane) in room.iter_mut().zip(lanes) {
        *out = simd.double(lane, part);
    });
    &room[..lanes.len()]
}
