//! How well points in the plane keep their classes apart.

/// The silhouette (Rousseeuw, 1987) of each point in `classes`, of which there are several: (b − a)/max(a, b), where a is a point's
/// mean distance to the others of its class, and b to those of the nearest other class. A point alone in its class has 0.
pub fn silhouettes(classes: &[Vec<(f64, f64)>]) -> Option<Vec<f64>> {
    let of_point = |own: usize, (x, y): (f64, f64)| {
        let total = |class: &Vec<(f64, f64)>| class.iter().map(|(u, v)| (u - x).hypot(v - y)).sum::<f64>();
        let others = classes.iter().enumerate().filter(|(index, _)| *index != own);
        let nearest = others.map(|(_, class)| total(class) / class.len() as f64).fold(f64::INFINITY, f64::min);
        let within = total(&classes[own]) / (classes[own].len() - 1) as f64;
        Some((nearest - within) / nearest.max(within)).filter(|value| value.is_finite()).unwrap_or(0.0)
    };
    let points = classes.iter().enumerate().flat_map(|(own, class)| class.iter().map(move |point| (own, *point)));
    (classes.len() > 1).then(|| points.map(|(own, point)| of_point(own, point)).collect())
}
