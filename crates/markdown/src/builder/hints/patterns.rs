//! The class names by which site generators, highlighters and frameworks mark their structures.

use super::flags::Hints;

/// Patterns for class names. `name` is a whole name. With `*` for any other words, `*word*` and `*two-words*`
/// match anywhere in a name, `word*` at its start and `*word` at its end.
pub const PATTERNS: &[(Hints, &str)] = &[
    (
        Hints::INDIRECT,
        "has* no* not* with* without* *mode *enabled category* tag* *product-cat* *product-tag*",
    ),
    (
        Hints::GUTTER,
        "*lineno* *linenos* *linenodiv* *linenumber* *gutter* *line-number* *line-numbers* *line-num* \
         *ln-numbers* *blob-num* *lines-num* ln lnt lnlinks gl crayon-nums select-none",
    ),
    (Hints::CODE_LINE, "*line block d-block"),
    (
        Hints::CODE_LINES,
        "cm-content CodeMirror-code js-file-line-container syntaxhighlighter view-lines crayon-pre",
    ),
    (Hints::LANGUAGE, "language* lang* highlight* hljs brush* mw-highlight"),
    (Hints::COPY, "*clipboard* *copybtn* *copybutton* *copy*"),
    (Hints::PERMALINK, "*headerlink* *permalink* *anchor* *anchorjs* *hash-link*"),
    (Hints::SIGNATURE, "sig"),
    (Hints::TAB_LABELS, "tabbed-labels tabs nav-tabs nav-pills"),
    (Hints::TAB_PANELS, "blocks"),
    (Hints::TAB_LABEL, "tabs__item"),
    (Hints::TAB_PANEL, "tab-pane tabbed-block tab-panel tabs-panel"),
    (
        Hints::ADMONITION,
        "admonition admonitionblock theme-admonition markdown-alert callout custom-block starlight-aside \
         notecard note warning caution important tip",
    ),
    (
        Hints::TITLE,
        "admonition-title *admonition-heading* markdown-alert-title callout-title custom-block-title rubric \
         starlight-aside__title sd-tab-label",
    ),
    (Hints::MATH, "math arithmatex latex"),
    (Hints::MATH_COPY, "katex-html MathJax_Preview *math-fallback*"),
    (Hints::FOOTNOTE, "*footnote* *noteref*"),
    (Hints::BACKLINK, "*backref* *backrefs* *backlink* *footnote-back* reversefootnote"),
    (
        Hints::STRUCK,
        "*strikethrough* *strikeout* line-through text-decoration-line-through *strike-through* *old-price* \
         *was-price* *price-old* *price-was* strike struck compare-at-price price--compare price__compare",
    ),
    (Hints::APART, "*badge* *chip* *pill* *btn* *button* block d-block label tooltip"),
    (Hints::LABEL, "label eqno footnote-definition-label footnote-label"),
    (Hints::FLEX, "flex inline-flex d-flex d-inline-flex grid"),
    (
        Hints::HIDDEN,
        "hidden hide d-none is-hidden invisible tw-hidden gt-hidden u-hidden js-hidden js-hide ng-hide aok-hidden \
         uk-hidden w-hidden w-condition-invisible w-dyn-hide display-none dn printfooter print-only printonly sortkey !hidden hidden!",
    ),
    (
        Hints::SCREEN_READER,
        "*sr-only* *visually-hidden* visuallyhidden *screen-reader* *screenreader* show-for-sr element-invisible \
         a-offscreen offscreen off-screen assistive-text",
    ),
    (Hints::TRANSPARENT, "opacity-0"),
    (Hints::BLANK_TEXT, "text-[0] text-[0px]"),
    (Hints::INVISIBLE, "-left-[9999px] left-[-9999px] -top-[9999px] top-[-9999px]"),
    (
        Hints::ANIMATED,
        "*fade* *animate* *animated* *animation* *reveal* *transition* *motion* *aos* wow *lazy* *appear* *scroll*",
    ),
    (
        Hints::PANEL,
        "*collapse* *collapsed* *collapsible* *panel* *pane* *tab* *tabs* *tabcontent* *toggle* *toggler* *expand* \
         *expanded* *expandable* *expander* *more* *moretext* *readmore* *spoiler* *answer* *slide* *slider* \
         *carousel* *dropdown* *drawer* *full-text* *text-full* *full-description* *description-full* *truncated* *excerpt* *teaser* *transcript* *step* *overflow-text*",
    ),
    (Hints::ACTIVE, "*active *current *selected *open show shown visible is-visible"),
    (
        Hints::STATE,
        "*error* *errors* *success* *alert* *loading* *spinner* *stock* *unavailable* *availability* *sold* \
         *soldout* *badge* *status* *msg* *toast* *notification* *empty* *template* *sortkey* *sort* *thanks* \
         *thank* *confirmation* *validation* *noresults*",
    ),
    (Hints::FORM, "*form* *newsletter* *subscribe* *signup* *contact*"),
    (Hints::RESULT, "*success* *error* *done *fail *failure *thanks* *thank-you* *thankyou*"),
    (
        Hints::OUTCOME,
        "wpcf7-response-output w-file-upload-error form-submission-text sqs-form-block-submission-text",
    ),
    (
        Hints::FEEDBACK,
        "*success-message* *message-success* *error-message* *message-error* *sent-message* invalid-feedback \
         valid-feedback",
    ),
    (
        Hints::NARROW_ONLY,
        "sm:hidden md:hidden lg:hidden xl:hidden d-sm-none d-md-none d-lg-none d-xl-none visible-xs visible-xs-block \
         visible-xs-inline visible-phone hidden-lg *hidden-desktop* *hide-desktop* *desktop-hidden* *desktop-hide* \
         hide-on-desktop *mobile-only* *only-mobile* show-on-mobile show-for-small-only hide-for-medium \
         hide-for-large medium-up--hide large-up--hide large-up-hide",
    ),
    (
        Hints::WIDE,
        "hidden-xs hidden-phone *hidden-mobile* *hide-mobile* *mobile-hidden* *mobile-hide* hide-on-mobile \
         *desktop-only* *only-desktop* show-on-desktop show-for-medium show-for-large hide-for-small-only \
         small--hide small-hide max-sm:hidden max-md:hidden max-lg:hidden",
    ),
    (
        Hints::RELATED,
        "*related* *relatedposts* *recommended* *recommendations* *recommendation* *recs* *similar* *upsell* \
         *upsells* *up-sells* *crosssell* *cross-sell* *cross-sells* *recently* *also* *suggested* *popular* \
         *trending* *recirc* *read-next* *more-stories* *complementary*",
    ),
    (
        Hints::COMMENTS,
        "*comments* *comment* *commentlist* *reviews* *review* *yotpo* *disqus* *jdgm* *feedback*",
    ),
    (Hints::SHARING, "*share* *sharing* *social* *addtoany* *follow* *reactions*"),
    (
        Hints::BYLINE,
        "*byline* *author* *meta* *bio* *signature* *user* *profile* *postprofile* *attribution* *tags* *posted*",
    ),
    (
        Hints::FILTERS,
        "*filter* *filters* *facet* *facets* *refinement* *refinements* *sorting* *toolbar* *pagination*",
    ),
    (
        Hints::DESCRIPTION,
        "*description* *desc* *specs* *specifications* *specification* *features* *overview* *highlights* \
         *product-details*",
    ),
    (Hints::PROMOTION, "*newsletter* *subscribe* *signup* *promo* *cta* *advert* *ad* *ads* *sponsored*"),
    (Hints::DRAWN, "*mathml*"),
    (Hints::PRICE, "*price* *prices* *amount* *cost* *money*"),
    (
        Hints::OLD,
        "*old* *was* *compare* *original* *previous* *former* *before* *strike* *striked* *crossed* *rrp* *msrp* \
         *list-price* *retail*",
    ),
    (Hints::OLD_PRICE, "was rrp msrp oldprice wasprice listprice *compare-at*"),
    (Hints::CENTS, "*cents* *cent* *fraction* *decimals* *decimal* *pence*"),
    (Hints::SMALL, "small text-xs text-sm align-top"),
    (Hints::REGULAR, "*regular* *standard* *normal* *full*"),
    (Hints::REDUCED, "*sale* *special* *discounted* *reduced* *final* *now* *current* *new*"),
    (Hints::RAISED, "sup super *superscript* align-super exponent"),
    (Hints::LOWERED, "*subscript* align-sub"),
    (Hints::SOLD_OUT, "*sold-out* *soldout* *outofstock* *unavailable* out-of-stock"),
    (Hints::ON_SALE, "*sale* *onsale*"),
    (Hints::BADGE, "*badge*"),
    (Hints::REGULAR_HALF, "price__regular"),
    (Hints::SALE_HALF, "price__sale"),
    (
        Hints::TOOLTIP,
        "*tooltiptext* *tooltip-text* *tooltip-content* *tooltip-body* *tooltip-inner* *tooltip-bubble* \
         *popover-content* *popover-body* *twoslash-popup*",
    ),
    (Hints::RATING, "*rating* *ratings* *stars*"),
    (
        Hints::ADDED,
        "add added addition ins inserted *diff-add* *diff-added* *line-added* add-code *code-addition*",
    ),
    (
        Hints::DELETED,
        "remove removed deletion del deleted *diff-remove* *diff-removed* *diff-del* *line-removed* \
         *line-deleted* del-code *code-deletion*",
    ),
    (
        Hints::KEEPS_LINES,
        "whitespace-pre whitespace-pre-wrap whitespace-pre-line whitespace-break-spaces pre-wrap pre-line \
         preformatted",
    ),
    (Hints::MONOSPACE, "font-mono font-monospace text-monospace monospace"),
    (Hints::CODE_CELL, "*lines-code* *blob-code* *line-content* *code-line* *line-code*"),
    (Hints::CODE_HEADER, "*header *title *toolbar *filename *lang *language *label"),
    (
        Hints::ACCEPTED,
        "accepted-answer answer-accepted answer--accepted is-accepted accepted best-answer is-solution \
         message--solution accepted-solution lia-accepted-solution",
    ),
    (
        Hints::SHORTCUT,
        "mw-editsection editsection editbutton_section mw-jump-link skip-link skip-to-content skip-to-main \
         label-unavailable code-line-menu",
    ),
    (Hints::BUTTON, "btn button"),
    (Hints::DISABLED, "*disabled"),
    (Hints::COUNTER, "*counter* *count* *countup* *purecounter* *odometer* *number* *num* *stat* *timer*"),
    (Hints::DECORATION, "*icon* *avatar* *gravatar* *logo* *spinner* *flag* *divider* *separator* *spacer*"),
    (
        Hints::VARIANT,
        "*variant* *variants* *variation* *variations* *swatch* *swatches* *product-option* *product-options* \
         *size-selector* *size-picker* *size-options* *color-selector* *color-options* sizes",
    ),
    (Hints::PURCHASE, "*product-form* *buy-box* *buybox* *addtocart* *to-cart* *to-basket* *to-bag*"),
    (Hints::ICON_FONT, "*material-icons* *material-symbols*"),
    (Hints::EMOJI, "emoji twemoji wp-smiley"),
    (Hints::CHECK, "*check* *checkmark* *tick* *icon-yes* *icon-ok* glyphicon-ok"),
    (
        Hints::CROSS,
        "*times* *xmark* *cross* *x-mark* *circle-x* *x-circle* *square-x* *x-square* bi-x bi-x-lg lucide-x \
         feather-x icon-tabler-x tabler-icon-x ti-x ph-x icon-x *icon-no* *close-circle* *circle-close* fa-close icon-close \
         mdi-close ri-close-line fa-ban glyphicon-remove",
    ),
    (Hints::FAQ, "*faq* *faqs* *accordion*"),
    (
        Hints::OVERLAY,
        "*cookie-banner* *cookies-banner* *cookie-notice* *cookie-bar* *cookie-law* *cookie-message* *consent* \
         *gdpr* *modal* *popup* *comment-respond* *comment-form* *comments-form* commentform",
    ),
    (
        Hints::CHROME,
        "*sidebar *footer *nav *navbar *navigation *menu *masthead *breadcrumb *breadcrumbs navheader \
         navfooter sphinxsidebar header site-header widget widget-area *share-buttons* \
         *social-share* sharedaddy *cookie* *cookies*",
    ),
    (
        Hints::DOCS,
        "documentwrapper rst-content md-content theme-doc-markdown vp-doc sl-markdown-content \
         markdown-section td-content bd-article devsite-article-body doc-content docs-content \
         main-page-content nextra-content mdbook*",
    ),
];

/// A name that has all of the first hints has the second.
pub const COMBINATIONS: [(Hints, Hints); 6] = [
    (Hints::PRICE.union(Hints::REGULAR), Hints::REGULAR_PRICE),
    (Hints::PRICE.union(Hints::REDUCED), Hints::SALE_PRICE),
    (Hints::PRICE.union(Hints::OLD), Hints::OLD_PRICE),
    (Hints::PRICE.union(Hints::BADGE).union(Hints::SOLD_OUT), Hints::PRICE_BADGE),
    (Hints::PRICE.union(Hints::BADGE).union(Hints::ON_SALE), Hints::PRICE_BADGE),
    (Hints::FORM.union(Hints::RESULT), Hints::OUTCOME),
];

/// The classes by which Tailwind and Bootstrap display an element from some width up.
pub fn displayed_when_wide() -> impl Iterator<Item = String> {
    const DISPLAYS: &str =
        "block inline inline-block flex inline-flex grid table table-row table-cell contents";
    ["sm", "md", "lg", "xl"].into_iter().flat_map(|width| {
        DISPLAYS
            .split(' ')
            .flat_map(move |display| [format!("{width}:{display}"), format!("d-{width}-{display}")])
    })
}
