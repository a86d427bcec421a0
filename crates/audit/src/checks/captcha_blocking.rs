use super::{Category, Check, Outcome, Status, Subject};
use crate::browser::Captcha;

pub const CHECK: Check = Check {
    id: "captcha-blocking",
    title: "No captcha is in the way",
    category: Category::AgenticActionability,
    weight: 4,
    once_per_site: false,
    why: "An agent cannot solve a captcha, and should not have to just to read.",
    grades: &[
        (Status::Pass, "There is none."),
        (Status::Warn, "There is one, but the page can be read."),
        (Status::Fail, "A captcha or a challenge blocks the page."),
        (Status::Skip, "No browser was used."),
    ],
    remedy: "Keep captchas to the forms that need them, and exempt plain pages from bot challenges.",
    run,
};

fn run(subject: &Subject) -> Outcome {
    subject.on_screen(|screen| match &screen.captcha {
        Captcha::None => Outcome::pass("The page has no captcha."),
        Captcha::Present(sign) => {
            Outcome::warn("The page has a captcha, which does not block it.").with([sign])
        }
        Captcha::Blocking(sign) => Outcome::fail("A captcha or a challenge blocks the page.").with([sign]),
    })
}

#[cfg(test)]
mod tests {
    use super::CHECK;
    use crate::Status::*;
    use crate::fixture::*;

    #[test]
    fn each_outcome() {
        use crate::browser::Captcha;
        let with = |captcha| Site::new().showing(Screen { captcha, ..Screen::default() }).grade(&CHECK);
        assert_eq!(
            [Captcha::None, Captcha::Present("<div>".into()), Captcha::Blocking("<div>".into())].map(with),
            [Pass, Warn, Fail]
        );
        assert_eq!(Site::new().grade(&CHECK), Skip);
    }
}
