"""The page in Chromium, which must be on the PATH."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from vbomi.report import page

FLAGS = ["--disable-gpu", "--disable-quic"]
PATIENCE = 120_000  # milliseconds, for a busy machine


@pytest.fixture(scope="module")
def study(study_of):
    return study_of("marked up")


@pytest.fixture(scope="module")
def opened(study, tmp_path_factory):
    chromium, path = shutil.which("chromium"), tmp_path_factory.mktemp("page") / "report.html"
    assert chromium, "install Chromium, as with: apt-get install chromium"
    page.write(study, path)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=FLAGS) as browser:
        tab, events = browser.new_page(viewport={"width": 1200, "height": 900}, offline=True), []
        tab.set_default_timeout(PATIENCE)
        for event in "console", "pageerror", "dialog", "request":
            tab.on(event, lambda what: events.append(what))
        tab.goto(path.as_uri())
        tab.wait_for_selector("body[data-drawn]")
        yield tab, events


@pytest.fixture
def tab(opened):
    """Fails on any console message, error, dialog or request. One that the page's policy blocks is a message."""
    tab, events = opened
    yield tab
    assert [getattr(event, "url", event) for event in events] == [tab.url]


def texts(tab, selector):
    return [text.strip() for text in tab.locator(selector).all_text_contents()]


def test_every_figure_is_drawn_and_none_can_be_uploaded(tab):
    assert tab.locator(".plot").count() == tab.locator(".plot:has(.trace)").count() > 15
    buttons = {button.get_attribute("data-title") for button in tab.locator("#pareto .modebar-btn").all()}
    assert buttons == {"Download plot as a PNG", "Zoom", "Pan", "Reset axes"}


def test_the_toolbar_shows_only_on_hover_and_covers_nothing(tab):
    plot, toolbar = tab.locator("#pareto .plot"), tab.locator("#pareto .modebar")
    for pointed_at, opacity in (plot, "1"), (tab.locator("h1"), "0"):
        pointed_at.hover(force=True)
        assert toolbar.evaluate("toolbar => getComputedStyle(toolbar).opacity") == opacity
    box = tab.locator("#pareto .modebar-btn").first.bounding_box()
    assert box["y"] + box["height"] <= plot.bounding_box()["y"]


def test_markup_stays_text(tab, markup):
    assert tab.locator("main :is(b, i, u, s, q, img, text a, text tspan), header :is(i, u, q)").count() == 0
    assert set(texts(tab, "#slices .xtitle")) == set(markup)
    assert set(texts(tab, "#slices .ytitle")) == {"<i>gain", "<u>loss"}
    for labels in "#slices .xtick", "#importance .ytick", "#parallel .xtick", "#parallel .textpoint", "#trials td":
        assert {markup[0], markup[3]} <= set(texts(tab, labels))
    assert " ".join(markup) in tab.inner_text("#failures")


def test_markup_stays_text_on_hover(tab, markup):
    for section, expected in ("#pareto", [*markup, "<i>gain"]), ("#importance", [markup[2]]):
        tab.locator(f"{section} .point").first.hover(force=True)
        shown = tab.locator(f"{section} .hovertext").text_content()
        assert all(text in shown for text in expected)


def test_the_table_sorts_and_filters(tab, study):
    done = sorted((trial for trial in study.trials if not trial.error), key=lambda trial: trial.outputs["<i>gain"])
    ranked, failed = [str(trial.id) for trial in done], [str(trial.id) for trial in study.trials if trial.error]
    ids = "#trials tr:visible td:first-child"
    for order in ranked, ranked[::-1]:
        tab.click("#trials th:has-text('gain')")
        assert texts(tab, ids) == order + failed
    tab.fill("#trials input", "runtimeerror")
    assert texts(tab, ids) == failed


def test_the_page_fits_a_phone(tab):
    tab.set_viewport_size({"width": 360, "height": 700})
    scrolling = tab.locator(".scroll").evaluate_all("""boxes => boxes
        .filter(box => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight)
        .map(box => box.closest("section").id)""")
    assert scrolling == ["parallel", "trials"]
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
