//! From statuses to scores, each from 0 to 100.

use crate::checks::ALL;
use crate::report::{Category, Status};

/// One page's status on each of [`ALL`].
pub type Statuses = [Status; ALL.len()];

/// An error earns nothing, so that a site cannot gain by not answering.
pub fn credit(status: Status) -> Option<f64> {
    match status {
        Status::Pass => Some(1.0),
        Status::Warn => Some(0.5),
        Status::Fail | Status::Error => Some(0.0),
        Status::Skip => None,
    }
}

/// Of pairs of a weight and a value. `None` if there are none.
fn weighted_mean(pairs: impl Iterator<Item = (u32, f64)>) -> Option<f64> {
    let (weights, sum) = pairs.fold((0, 0.0), |(weights, sum), (weight, value)| {
        (weights + weight, sum + f64::from(weight) * value)
    });
    (weights > 0).then(|| sum / f64::from(weights))
}

/// `None` if all of the category's checks were skipped.
pub fn of_category(page: &Statuses, category: Category) -> Option<f64> {
    let own = ALL.iter().zip(page).filter(|(check, _)| check.category == category);
    weighted_mean(own.filter_map(|(check, status)| Some((check.weight, credit(*status)? * 100.0))))
}

/// The weight of a skipped category is shared out among the others.
pub fn of_page(page: &Statuses) -> f64 {
    weighted_mean(
        Category::ALL
            .into_iter()
            .filter_map(|category| Some((category.weight(), of_category(page, category)?))),
    )
    .unwrap_or(0.0)
}

/// The mean of the pages that have a value.
pub fn mean(pages: &[Statuses], value: impl Fn(&Statuses) -> Option<f64>) -> Option<f64> {
    weighted_mean(pages.iter().filter_map(value).map(|value| (1, value)))
}

pub fn of_site(pages: &[Statuses]) -> f64 {
    mean(pages, |page| Some(of_page(page))).unwrap_or(0.0)
}

/// What the site would gain if the check at `position` passed wherever it ran.
pub fn gain(pages: &[Statuses], position: usize) -> f64 {
    let mut mended = pages.to_vec();
    for page in mended.iter_mut().filter(|page| page[position] != Status::Skip) {
        page[position] = Status::Pass;
    }
    of_site(&mended) - of_site(pages)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Passes all but the named checks.
    fn page(others: &[(&str, Status)]) -> Statuses {
        ALL.map(|check| {
            others.iter().find(|(id, _)| *id == check.id).map_or(Status::Pass, |(_, status)| *status)
        })
    }

    fn without_browser(others: &[(&str, Status)]) -> Statuses {
        let skipped =
            ["static-content", "accessible-names", "click-targets", "overlay-blocking", "captcha-blocking"];
        page(&[others, &skipped.map(|id| (id, Status::Skip))].concat())
    }

    fn assert_near(value: f64, expected: f64) {
        assert!((value - expected).abs() < 0.005, "{value} is not {expected}");
    }

    #[test]
    fn a_check_costs_its_share_of_its_category() {
        assert_near(of_page(&page(&[])), 100.0);
        assert_near(of_page(&ALL.map(|_| Status::Fail)), 0.0);
        // 21 of 31 in a category worth 30.
        assert_near(of_page(&page(&[("llms-txt", Status::Fail)])), 90.32);
        // Half of 8 out of 20, in a category worth 20.
        assert_near(of_page(&page(&[("ai-bots-allowed", Status::Warn)])), 96.0);
        assert_near(of_page(&page(&[("overlay-blocking", Status::Error)])), 95.0);
    }

    #[test]
    fn a_skipped_check_or_category_counts_for_nothing() {
        // 10 of 28, once the link's 3 are left out.
        let statuses = page(&[("llms-txt", Status::Fail), ("llms-txt-link", Status::Skip)]);
        assert_near(of_category(&statuses, Category::AiManifests).unwrap(), 64.29);
        // Bot Access falls to 60, and weighs 20 of 75.
        let statuses = without_browser(&[("ai-bots-allowed", Status::Fail)]);
        assert_eq!(of_category(&statuses, Category::AgenticActionability), None);
        assert_near(of_page(&statuses), 89.33);
    }

    #[test]
    fn the_site_is_the_mean_of_its_pages() {
        let pages = [page(&[]), without_browser(&[("ai-bots-allowed", Status::Fail)])];
        assert_near(of_site(&pages), 94.67);
        assert_near(gain(&pages, ALL.iter().position(|check| check.id == "ai-bots-allowed").unwrap()), 5.33);
    }
}
