//! Pairs of small classes, eight at a time. One pair's steps wait for each other, but those of eight fill the vector
//! instructions. When a pair is done, the next takes its place.

use pulp::Simd;

use super::problem::{Classes, Done, Dual, LEAST_CURVATURE, MAX_STEPS, Solution, greater, stepped, where_less, whole};
use crate::tensor::lane::{Arithmetic, Lane, WIDTH, vectorised};

/// One sample of each pair.
#[derive(Clone, Copy)]
struct Place {
    beta: Lane,
    residual: Lane,
    /// Zero where β can rise or fall. Else −∞ and ∞, with which the residual is never chosen.
    barriers: [Lane; 2],
    /// K with the samples i and j of the step.
    rows: [Lane; 2],
}

/// A pair under way.
#[derive(Clone, Copy)]
struct Slot {
    pair: usize,
    steps: usize,
    /// The largest |β| so far.
    peak: f64,
}

struct Solver<'a> {
    dual: &'a Dual<'a>,
    /// Each class has half of them. Those that it does not fill cannot move.
    places: Vec<Place>,
    slots: [Option<Slot>; WIDTH],
    /// Each class's first sample. An idle slot keeps its last pair's.
    starts: [[usize; 2]; WIDTH],
    /// How far β_i and β_j moved in the last step.
    moves: [Lane; 2],
}

/// Solves the `pairs` with these `numbers`.
pub fn solve(dual: &Dual, pairs: &[Classes], numbers: &[usize], done: Done) {
    let Some(half) = numbers.iter().flat_map(|&number| &pairs[number]).map(|class| class.len()).max() else { return };
    let zero = Place { beta: Lane::ZERO, residual: Lane::ZERO, barriers: [Lane::ZERO; 2], rows: [Lane::ZERO; 2] };
    let (places, moves) = (vec![zero; 2 * half], [Lane::ZERO; 2]);
    let mut solver = Solver { dual, places, slots: [None; WIDTH], starts: [[0; 2]; WIDTH], moves };
    let (mut waiting, mut beta) = (numbers.iter(), vec![0.0; 2 * half]);
    vectorised!(|simd| loop {
        let (mut top, bottom, mut rising) = solver.extremes(simd);
        for (lane, rising) in rising.iter_mut().enumerate() {
            if let Some(Slot { pair, steps, peak }) = solver.slots[lane] {
                if top.0[lane] - bottom.0[lane] >= dual.tolerance && steps < MAX_STEPS {
                    continue;
                }
                let level = solver.finish(lane, &mut beta).unwrap_or((top.0[lane] + bottom.0[lane]) / 2.0);
                let coefficients = [&beta[..pairs[pair][0].len()], &beta[half..][..pairs[pair][1].len()]];
                done(pair, Solution { coefficients, offset: -level, bounded: peak >= dual.c });
            }
            if let Some(&pair) = waiting.next() {
                solver.start(lane, pair, &pairs[pair]);
                (top.0[lane], *rising) = (1.0, pairs[pair][0].len() - 1);
            }
        }
        if solver.slots.iter().all(Option::is_none) {
            break;
        }
        solver.fetch(0, rising);
        let falling = solver.partners(simd, top);
        solver.fetch(1, falling);
        solver.step(top, rising, falling);
    })
}

impl Solver<'_> {
    #[inline(always)]
    fn start(&mut self, lane: usize, pair: usize, classes: &Classes) {
        let half = self.places.len() / 2;
        for (side, (places, class)) in self.places.chunks_mut(half).zip(classes).enumerate() {
            for (index, place) in places.iter_mut().enumerate() {
                (place.beta.0[lane], place.residual.0[lane]) = (0.0, [1.0, -1.0][side]);
                place.allow(lane, [0, 1].map(|way| way == side && index < class.len()));
            }
        }
        self.starts[lane] = [classes[0].start, classes[1].start];
        self.slots[lane] = Some(Slot { pair, steps: 0, peak: 0.0 });
    }

    /// Frees a slot and copies out its β. Returns the mean residual of the samples that can move both ways, if any can.
    #[inline(always)]
    fn finish(&mut self, lane: usize, beta: &mut [f64]) -> Option<f64> {
        let (mut sum, mut count) = (0.0, 0.0);
        for (beta, place) in beta.iter_mut().zip(&self.places) {
            let free = f64::from(place.barriers[0].0[lane] == place.barriers[1].0[lane]);
            (*beta, sum, count) = (place.beta.0[lane], sum + free * place.residual.0[lane], count + free);
        }
        self.slots[lane] = None;
        (count > 0.0).then_some(sum / count)
    }

    /// Brings the residuals up to date. Returns the largest that can rise, the least that can fall, and the last place
    /// of the former.
    #[inline(always)]
    fn extremes<S: Simd>(&mut self, simd: S) -> (Lane, Lane, [usize; WIDTH]) {
        let (mut top, mut bottom) = (Largest::new(simd), simd.all(f64::INFINITY));
        let [rise, fall] = std::mem::replace(&mut self.moves, [Lane::ZERO; 2]);
        for Place { residual, barriers, rows, .. } in &mut self.places {
            *residual = simd.minus(*residual, simd.plus(simd.times(rows[0], rise), simd.times(rows[1], fall)));
            top.meet(simd, simd.plus(*residual, barriers[0]));
            bottom = simd.smaller(bottom, simd.plus(*residual, barriers[1]));
        }
        (top.value, bottom, top.places())
    }

    /// The last places j that gain most with the places i, whose residuals are `top`.
    #[inline(always)]
    fn partners<S: Simd>(&self, simd: S, top: Lane) -> [usize; WIDTH] {
        let (mut best, two) = (Largest::new(simd), simd.all(2.0));
        for Place { residual, barriers, rows, .. } in &self.places {
            let gap = simd.larger(simd.minus(top, simd.plus(*residual, barriers[1])), Lane::ZERO);
            let curvature = simd.larger(simd.fused(simd.all(-2.0), rows[0], two), simd.all(LEAST_CURVATURE));
            best.meet(simd, simd.over(simd.times(gap, gap), curvature));
        }
        best.places()
    }

    /// Fills row `which` of every place, for the samples at the `chosen` places.
    #[inline(always)]
    fn fetch(&mut self, which: usize, chosen: [usize; WIDTH]) {
        let (&Dual { kernel, width, .. }, half) = (self.dual, self.places.len() / 2);
        let mut samples = [0; WIDTH];
        for lane in 0..WIDTH {
            let side = usize::from(chosen[lane] >= half);
            samples[lane] =
                if self.slots[lane].is_some() { self.starts[lane][side] + chosen[lane] - side * half } else { 0 };
        }
        for (side, places) in self.places.chunks_exact_mut(half).enumerate() {
            let mut rows = [&kernel[..half]; WIDTH];
            for lane in 0..WIDTH {
                rows[lane] = &kernel[samples[lane] * width + self.starts[lane][side]..][..half];
            }
            let [a, b, c, d, e, f, g, h] = rows;
            for (at, place) in (0..half).zip(places) {
                let values = [a[at], b[at], c[at], d[at], e[at], f[at], g[at], h[at]];
                place.rows[which] = Lane(values.map(f64::from));
            }
        }
    }

    #[inline(always)]
    fn step(&mut self, top: Lane, rising: [usize; WIDTH], falling: [usize; WIDTH]) {
        let (half, c) = (self.places.len() / 2, self.dual.c);
        let bounds = |place: usize| [[0.0, c], [-c, 0.0]][usize::from(place >= half)];
        for (lane, slot) in self.slots.iter_mut().enumerate() {
            let Some(slot) = slot else { continue };
            let (i, j) = (rising[lane], falling[lane]);
            let old = [self.places[i].beta.0[lane], self.places[j].beta.0[lane]];
            let (gap, kernel) = (top.0[lane] - self.places[j].residual.0[lane], self.places[j].rows[0].0[lane]);
            let new = stepped(old, gap, kernel, [bounds(i)[1], bounds(j)[0]]);
            for (which, place) in [i, j].into_iter().enumerate() {
                let [floor, ceiling] = bounds(place);
                self.places[place].beta.0[lane] = new[which];
                self.places[place].allow(lane, [new[which] < ceiling, floor < new[which]]);
                self.moves[which].0[lane] = new[which] - old[which];
            }
            (slot.steps, slot.peak) = (slot.steps + 1, greater(slot.peak, greater(new[0], -new[1])));
        }
    }
}

impl Place {
    /// Sets whether β can rise, and whether it can fall.
    #[inline(always)]
    fn allow(&mut self, lane: usize, [rise, fall]: [bool; 2]) {
        self.barriers[0].0[lane] = [f64::NEG_INFINITY, 0.0][usize::from(rise)];
        self.barriers[1].0[lane] = [f64::INFINITY, 0.0][usize::from(fall)];
    }
}

/// The largest of a series of values, and the last place that holds it.
struct Largest {
    value: Lane,
    place: Lane,
    next: Lane,
}

impl Largest {
    #[inline(always)]
    fn new<S: Simd>(simd: S) -> Self {
        Self { value: simd.all(f64::NEG_INFINITY), place: Lane::ZERO, next: Lane::ZERO }
    }

    #[inline(always)]
    fn meet<S: Simd>(&mut self, simd: S, value: Lane) {
        self.place = where_less(simd, value, self.value, self.place, self.next);
        (self.value, self.next) = (simd.larger(self.value, value), simd.plus(self.next, simd.all(1.0)));
    }

    #[inline(always)]
    fn places(&self) -> [usize; WIDTH] {
        self.place.0.map(whole)
    }
}
