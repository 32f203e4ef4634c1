//! What theory says of a kind of model, for a report to draw beside its measurements.

use super::nmf::bounds::{self, Densities, Problem, Theorem};

pub struct Theory {
    pub kind: &'static str,
    /// Whether its theorems are about the mean ℓ1 error, and not the squared one.
    pub absolute: bool,
    /// The name of the rate at which the error falls, and its value for m pixels and rank r.
    pub rate: (&'static str, fn(f64, f64) -> f64),
    pub generalisation: Option<Bound>,
    pub plots: &'static [fn() -> Plot],
}

/// A bound on the gap between the test and the training error.
pub struct Bound {
    pub name: &'static str,
    pub terms: &'static str,
    /// Of the pixels m, the rank r, the radius R and the samples n.
    pub value: fn(f64, f64, f64, f64) -> f64,
}

/// An axis's name, and whether it is logarithmic.
type Axis = (&'static str, bool);

/// Named curves from formulas, which each panel shows on its own vertical axis.
pub struct Plot {
    pub name: &'static str,
    pub caption: String,
    /// The columns of its data.
    pub header: &'static str,
    pub x: Axis,
    pub panels: Vec<(String, Axis)>,
    pub curves: Vec<(&'static str, Vec<(f64, f64)>)>,
}

const THEORIES: &[Theory] = &[
    Theory {
        kind: "manhattan-nmf",
        absolute: true,
        rate: ("Theorem 4: r^(−1/m)", bounds::manhattan_rate),
        generalisation: Some(Bound { name: "Theorem 2", terms: "R = max ‖x‖₁ and δ = 0.01", value: covering }),
        plots: &[densities, both_bounds],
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

fn densities() -> Plot {
    let curve = |from: i32, density: fn(Densities) -> f64| {
        (10 * from..=80).map(|tenths| f64::from(tenths) / 10.0).map(|x| (x, density(bounds::densities(x)))).collect()
    };
    let caption = "Fig. 1 of the Manhattan NMF paper: the noise that NMF, KL-NMF and Manhattan NMF assume. The Laplace \
                   tail is the heaviest. The paper prints σ = √π/2, but its conditions on the curves give √(π/2).";
    Plot {
        name: "mahnmf-figure1-densities",
        caption: caption.to_owned(),
        header: "panel,distribution,x,density",
        x: ("x", false),
        panels: vec![("Three densities".into(), ("density", false)), ("Their tails".into(), ("density", true))],
        curves: vec![
            ("Gaussian, σ = √(π/2)", curve(-8, |all| all.gaussian)),
            ("Poisson, λ = 1/π", curve(0, |all| all.poisson)),
            ("Laplace, b = π/2", curve(-8, |all| all.laplace)),
        ],
    }
}

fn both_bounds() -> Plot {
    let problem @ Problem { dimension, rank, delta, radius } = Problem::FIGURE_3;
    let sizes = || (0..=70).map(|tenths| 10f64.powf(f64::from(tenths) / 10.0));
    let curve = |theorem| sizes().map(|n| (n, problem.bound(theorem, n))).collect();
    let ratios = sizes().map(|n| problem.bound(Theorem::Rademacher, n) / problem.bound(Theorem::Covering, n));
    Plot {
        name: "mahnmf-figure3-bounds",
        caption: format!(
            "Fig. 3 of the Manhattan NMF paper: its two bounds on the generalisation error. The paper's text suggests \
             that they cross. They do, but only at an n of {:.1} million digits: throughout this range Theorem 2 is \
             the smaller, by a factor of {:.0} or more.",
            problem.log10_crossing() / 1e6,
            ratios.fold(f64::INFINITY, f64::min).floor()
        ),
        header: "panel,theorem,n,bound",
        x: ("training samples n", true),
        panels: vec![(format!("m = {dimension}, r = {rank}, δ = {delta}, R = {radius}"), ("bound", true))],
        curves: vec![("Theorem 1", curve(Theorem::Rademacher)), ("Theorem 2", curve(Theorem::Covering))],
    }
}
