//! What theory says of a kind of model, and the figures that come from its formulas alone.

use super::axis::Axis;
use super::chart::{Chart, Series, Style};
use super::figure::Figure;
use crate::model::nmf::bounds::{self, Densities, Problem, Theorem};

pub struct Theory {
    pub kind: &'static str,
    /// Whether its theorems are about the mean ℓ1 error, and not the squared one.
    pub absolute: bool,
    /// The name of the rate at which the error falls, and its value for m pixels and rank r.
    pub rate: (&'static str, fn(f64, f64) -> f64),
    pub generalisation: Option<Bound>,
    pub plots: &'static [Plot],
}

/// A bound on the gap between the test and the training error.
pub struct Bound {
    pub name: &'static str,
    pub terms: &'static str,
    /// Of the pixels m, the rank r, the radius R and the samples n.
    pub value: fn(f64, f64, f64, f64) -> f64,
}

/// A figure's name, and how to draw it.
type Plot = (&'static str, fn() -> Option<Figure>);

const THEORIES: &[Theory] = &[
    Theory {
        kind: "manhattan-nmf",
        absolute: true,
        rate: ("Theorem 4: r^(−1/m)", bounds::manhattan_rate),
        generalisation: Some(Bound { name: "Theorem 2", terms: "R = max ‖x‖₁ and δ = 0.01", value: covering }),
        plots: &[("mahnmf-figure1-densities", densities), ("mahnmf-figure3-bounds", both_bounds)],
    },
    Theory {
        kind: "nmf",
        absolute: false,
        rate: ("Theorem 11: r^(−2/m)", bounds::nmf_rate),
        generalisation: None,
        plots: &[],
    },
];

pub fn of(kind: &str) -> Option<&'static Theory> {
    THEORIES.iter().find(|theory| theory.kind == kind)
}

fn covering(dimension: f64, rank: f64, radius: f64, samples: f64) -> f64 {
    Problem { dimension, rank, radius, delta: 0.01 }.bound(Theorem::Covering, samples)
}

fn densities() -> Option<Figure> {
    let curve = |name, from: i32, density: fn(Densities) -> f64| {
        let places = (10 * from..=80).map(|tenths| f64::from(tenths) / 10.0);
        Series::new(name, Style::Line, places.map(|x| (x, density(bounds::densities(x)))))
    };
    let caption = "Fig. 1 of the Manhattan NMF paper: the noise that NMF, KL-NMF and Manhattan NMF assume. The Laplace \
                   tail is the heaviest. The paper prints σ = √π/2, but its conditions on the curves give √(π/2).";
    let chart = |title: &str, y| {
        let curves = vec![
            curve("Gaussian, σ = √(π/2)", -8, |all| all.gaussian),
            curve("Poisson, λ = 1/π", 0, |all| all.poisson),
            curve("Laplace, b = π/2", -8, |all| all.laplace),
        ];
        Chart::new(title.to_owned(), Axis::linear("x"), y, curves)
    };
    let charts =
        vec![chart("Three densities", Axis::linear("density")), chart("Their tails", Axis::logarithmic("density"))];
    Figure::of_charts(caption, "panel,distribution,x,density", charts)
}

fn both_bounds() -> Option<Figure> {
    let problem @ Problem { dimension, rank, delta, radius } = Problem::FIGURE_3;
    let sizes = || (0..=70).map(|tenths| 10f64.powf(f64::from(tenths) / 10.0));
    let curve = |name, theorem| Series::new(name, Style::Line, sizes().map(|n| (n, problem.bound(theorem, n))));
    let ratios = sizes().map(|n| problem.bound(Theorem::Rademacher, n) / problem.bound(Theorem::Covering, n));
    let caption = format!(
        "Fig. 3 of the Manhattan NMF paper: its two bounds on the generalisation error. The paper's text suggests \
         that they cross. They do, but only at an n of {:.1} million digits: throughout this range Theorem 2 is \
         the smaller, by a factor of {:.0} or more.",
        problem.log10_crossing() / 1e6,
        ratios.fold(f64::INFINITY, f64::min).floor()
    );
    let title = format!("m = {dimension}, r = {rank}, δ = {delta}, R = {radius}");
    let curves = vec![curve("Theorem 1", Theorem::Rademacher), curve("Theorem 2", Theorem::Covering)];
    let chart = Chart::new(title, Axis::logarithmic("training samples n"), Axis::logarithmic("bound"), curves);
    Figure::of_charts(caption, "panel,theorem,n,bound", vec![chart])
}
