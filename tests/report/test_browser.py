"""The page in Chromium, which must be on the PATH."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from vbomi.report import page

FLAGS = ["--disable-gpu", "--disable-quic"]


@contextmanager
def opened(study, path):
    """Fails on any console message, error, dialog or request. One that the page's policy blocks is a message."""
    chromium = shutil.which("chromium")
    assert chromium, "install Chromium, as with: apt-get install chromium"
    page.write(study, path)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=FLAGS) as browser:
        tab, events = browser.new_page(viewport={"width": 1200, "height": 900}, offline=True), []
        for event in "console", "pageerror", "dialog", "request":
            tab.on(event, lambda what: events.append(what))
        tab.goto(path.as_uri(), timeout=120_000)
        tab.wait_for_selector("body[data-drawn]", timeout=120_000)
        yield tab
        assert [getattr(event, "url", event) for event in events] == [path.as_uri()]


def column(tab, number):
    return tab.locator(f"#trials tbody tr:visible td:nth-child({number})").all_text_contents()


def test_markup_stays_text_and_nothing_is_fetched(study_of, markup, tmp_path):
    with opened(study_of("marked up"), tmp_path / "report.html") as tab:
        assert tab.locator(".plot").count() == tab.locator(".plot:has(.trace)").count() > 15
        assert tab.locator("main :is(b, i, u, s, q, img, text a, text tspan), header :is(i, u, q)").count() == 0
        assert tab.locator("[data-title*=Share]").count() == 0  # Plotly's button that uploads a figure

        assert set(tab.locator("#slices .xtitle").all_text_contents()) == set(markup)
        assert set(tab.locator("#slices .ytitle").all_text_contents()) == {"<i>gain", "<u>loss"}
        for labels in "#slices .xtick", "#importance .ytick", "#parallel .xtick", "#parallel .textpoint", "#trials td":
            assert {markup[0], markup[3]} <= {text.strip() for text in tab.locator(labels).all_text_contents()}
        assert " ".join(markup) in tab.inner_text("#failures")

        for point, texts in ("#pareto .point", [*markup, "<i>gain"]), ("#importance .point", [markup[2]]):
            tab.locator(point).first.hover(force=True)
            shown = tab.locator(f"{point.split()[0]} .hovertext").text_content()
            assert all(text in shown for text in texts)


def test_the_table_sorts_and_the_page_fits_a_phone(study_of, tmp_path):
    study = study_of("constrained")
    ranked = [str(t.id) for t in sorted((t for t in study.trials if t.state == "done"), key=lambda t: t.value)]
    failed = [str(trial.id) for trial in study.trials if trial.state == "failed"]
    with opened(study, tmp_path / "report.html") as tab:
        for order in ranked, ranked[::-1]:
            tab.click("#trials th:has-text('yield')")
            assert column(tab, 1) == order + failed
        tab.fill("#trials input", "BOILED")
        assert column(tab, 1) == failed

        tab.set_viewport_size({"width": 360, "height": 700})
        tab.wait_for_function("() => document.querySelector('#progress svg').clientWidth < 360")
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
