//! The one-vs-one vote, counted only as far as its outcome needs.

/// The class that wins most of its duels with the other `classes`, and the lowest such class in a tie.
///
/// `decide(class, decisions)` gives the decision function of the class's duel with each other one, which is positive
/// where the lower of the two wins; the class's own entry is ignored. The answer is that of a full count whatever the
/// `favourite`, but a favourite that wins all its duels costs one such call.
pub fn winner(classes: usize, favourite: usize, mut decide: impl FnMut(usize, &mut [f64])) -> usize {
    // A class's losses, and the class. Those of the open classes are the losses seen so far.
    let (mut best, mut open) = ((usize::MAX, 0), Vec::new());
    let (mut class, mut decisions) = (favourite, vec![0.0; classes]);
    loop {
        decide(class, &mut decisions);
        let beats = |other: usize| other != class && (decisions[other] > 0.0) == (other < class);
        best = best.min(((0..classes).filter(|&other| beats(other)).count(), class));
        if best.0 == 0 {
            return class;
        }
        if class == favourite {
            open.extend((0..classes).map(|other| (0, other)));
        }
        open.retain_mut(|(losses, other)| {
            *losses += usize::from(!beats(*other));
            *other != class && (*losses, *other) < best
        });
        // The strongest is the likeliest to rule out the rest. Reversed bits halve a run of equals, whichever end wins.
        let strength = |other: usize| decisions[other].abs() * if beats(other) { 1.0 } else { -1.0 };
        let next = open.iter().max_by(|&&(losses_a, a), &&(losses_b, b)| {
            losses_b
                .cmp(&losses_a)
                .then(strength(a).total_cmp(&strength(b)))
                .then(a.reverse_bits().cmp(&b.reverse_bits()))
        });
        match next {
            Some(&(_, other)) => class = other,
            None => return best.1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Stream;
    use crate::score::classify::classifier::first_largest;

    #[test]
    fn the_short_count_elects_the_class_that_a_full_count_does() {
        let mut stream = Stream::new(1, &[]);
        for _ in 0..2000 {
            let classes = 1 + stream.below(9);
            let decisions = ndarray::Array2::from_shape_simple_fn((classes, classes), || stream.below(6) as f64 - 2.0);
            let mut votes = vec![0; classes];
            for (a, b) in (0..classes).flat_map(|b| (0..b).map(move |a| (a, b))) {
                votes[if decisions[(a, b)] > 0.0 { a } else { b }] += 1;
            }
            let decide =
                |a: usize, row: &mut [f64]| (0..classes).for_each(|b| row[b] = decisions[(a.min(b), a.max(b))]);
            assert_eq!(winner(classes, stream.below(classes), decide), first_largest(votes));
        }
    }

    #[test]
    fn duels_that_are_all_alike_need_few_classes_counted() {
        for (decision, favourite, expected) in [(1.0, 499, 0), (0.0, 0, 499)] {
            let mut counted = 0;
            let decide = |_, row: &mut [f64]| {
                counted += 1;
                row.fill(decision);
            };
            assert_eq!(winner(500, favourite, decide), expected);
            assert!(counted <= 12, "{counted}");
        }
    }
}
