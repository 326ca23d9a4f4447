//! Built-in statistics against sums over the sample path, and the objects that programs leave out.

use jsim::{Link, prelude::*};
use proptest::{collection::vec, prelude::*};

use crate::{history::View, model::driver::Run, program::generate::any_program, runner::check};

fn is_close(found: Option<f64>, expected: Option<f64>) -> bool {
    found.is_some() == expected.is_some()
        && found.zip(expected).is_none_or(|(one, other)| (one - other).abs() < 1e-9)
}

#[test]
fn levels_are_integrated_over_the_window_only() {
    check((any_program(), 0..8u32, 0..30u32), |(mut program, from, length)| {
        // Only steps are watched, so nothing else may change a level.
        program.outside.clear();
        let (mut run, to) = (Run::new(&program, None), from + length);
        run.sim.set_window(Window::new(from.into(), to.into()))?;
        let first = run.history().views;
        let views = [first, run.stepped(|_, _| {}).views].concat();
        let area = |level: &dyn Fn(&View) -> usize| -> f64 {
            let span = |pair: &[View]| pair[1].time.clamp(from, to) - pair[0].time.clamp(from, to);
            views.windows(2).map(|pair| level(&pair[0]) as f64 * f64::from(span(pair))).sum()
        };
        let (model, sim) = (&run.model, &run.sim);
        let busy = sim.statistics(model.resources[0]).and_then(|section| section.figure("busy").cloned());
        let Some(jsim::Figure::Level(busy)) = busy else { panic!("a resource measures its busy units") };
        for (name, found, expected) in [
            ("queue", model.resources[0].queue_lengths(sim), area(&|view| view.resources[0].queue.len())),
            ("busy", busy, area(&|view| view.resources[0].holders.iter().map(|held| held.2).sum())),
            ("tank", model.tank.levels(sim), area(&|view| view.tank as usize)),
        ] {
            prop_assert!(
                is_close(Some(found.integral()), Some(expected)),
                "{name}: {found:?} against {expected}"
            );
            prop_assert_eq!(found.duration(), area(&|_| 1));
        }
        Ok(())
    });
}

#[test]
fn a_queue_equals_a_list() {
    check(vec((0..9u8, any::<prop::sample::Index>(), 0..3u32), 0..60), |ops| {
        let mut sim = Simulation::new(1);
        let queue = sim.queue::<usize>("queue");
        // Every link there has been, with its time of entry; and the numbers of those that are members.
        let (mut links, mut list) = (Vec::<(Link<usize>, f64)>::new(), Vec::new());
        let (mut area, mut stays) = (0.0, Vec::new());
        for (kind, pick, delay) in ops {
            area += list.len() as f64 * f64::from(delay);
            sim.run_until(sim.now() + f64::from(delay))?;
            let (new, now) = (links.len(), sim.now());
            let chosen = (new > 0).then(|| pick.index(new));
            let place = list.iter().position(|&member| Some(member) == chosen);
            let (mut added, mut removed) = (None, None);
            match (kind, chosen.map(|chosen| links[chosen].0)) {
                (0, _) => added = Some((Some(queue.push_front(&sim, new)), Some(0))),
                (1, Some(link)) => added = Some((queue.insert_before(&sim, link, new).ok(), place)),
                (2, Some(link)) => {
                    added = Some((queue.insert_after(&sim, link, new).ok(), place.map(|place| place + 1)))
                }
                (3 | 4, Some(link)) => removed = Some((queue.remove(&sim, link).ok(), place)),
                (5, _) => removed = Some((queue.pop_front(&sim), list.first().map(|_| 0))),
                (6, _) => removed = Some((queue.pop_back(&sim), list.len().checked_sub(1))),
                _ => added = Some((Some(queue.push_back(&sim, new)), Some(list.len()))),
            }
            if let Some((link, place)) = added {
                prop_assert_eq!(link.is_some(), place.is_some());
                links.extend(link.map(|link| (link, now)));
                place.into_iter().for_each(|place| list.insert(place, new));
            }
            if let Some((item, place)) = removed {
                prop_assert_eq!(item, place.map(|place| list.remove(place)));
                stays.extend(item.map(|item| now - links[item].1));
            }
            prop_assert_eq!(&queue.to_vec(&sim), &list);
            let ratio = |sum: f64, count: f64| (count > 0.0).then(|| sum / count);
            prop_assert!(is_close(queue.mean_length(&sim), ratio(area, now)));
            prop_assert!(is_close(queue.mean_stay(&sim), ratio(stays.iter().sum(), stays.len() as f64)));
            // Little's law: the area is the sum of all stays so far.
            prop_assert!(is_close(queue.mean_stay_of_all(&sim), ratio(area, links.len() as f64)));
        }
        Ok(())
    });
}

#[test]
fn a_container_of_decimals_behaves_as_one_of_whole_numbers() {
    let divisor = prop::sample::select(&[3.0, 10.0, 100.0, 1e9][..]);
    check((divisor, 1..40u32, vec((any::<bool>(), 1..12u32), 0..200)), |(divisor, capacity, transfers)| {
        let (sim, mut level) = (Simulation::new(1), 0);
        let tank = sim.container("tank", f64::from(capacity) / divisor, 0.0);
        for (fills, parts) in transfers {
            let amount = f64::from(parts) / divisor;
            let (done, after) = match fills {
                true => (tank.try_put(&sim, amount), Some(level + parts).filter(|&after| after <= capacity)),
                false => (tank.try_get(&sim, amount), level.checked_sub(parts)),
            };
            prop_assert_eq!(done, after.is_some());
            level = after.unwrap_or(level);
            prop_assert!((0.0..=tank.capacity(&sim)).contains(&tank.level(&sim)));
            prop_assert!(is_close(Some(tank.level(&sim) * divisor), Some(level.into())));
        }
        Ok(())
    });
}
