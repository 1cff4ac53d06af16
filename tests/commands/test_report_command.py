from pathlib import Path

CONFIG = "space: {dose: {low: 0, high: 10}}"


def test_a_report_goes_to_the_run_directory_or_to_a_named_page(cli):
    Path("told.csv").write_text("dose,value\n1,5\n2,4\n")
    assert "there is no study" in cli("report", config=CONFIG).err
    cli("tell", "told.csv")
    assert cli("report") == (0, f"Wrote {Path('runs/tune/report.html').resolve()}\n", "")
    assert cli("report", "-o", "page.html").status == 0
    assert "dose" in Path("page.html").read_text(encoding="utf-8")

    assert "must end in .html" in cli("report", "-o", "told.csv").err
    assert cli("report", "-o", "absent/page.html") == (2, "", "vbomi: absent/page.html: No such file or directory\n")


def test_a_misspelt_option_is_not_taken_for_a_key(cli):
    assert "did you mean '--output'?" in cli("report", "--ouptut", "page.html", config=CONFIG).err
