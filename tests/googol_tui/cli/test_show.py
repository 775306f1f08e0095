def test_show_prints_a_page_as_markdown(up, site):
    done = up.run("show", site.url("/old"))
    assert done.stdout.startswith("# Pruning roses\n\nRoses want pruning in winter. Mulch them in spring.\n\n- link")
    page = up.json("show", site.url("/moss.html"))
    assert (list(page), page["type"], page["date"]) == (["url", "title", "type", "date", "markdown"], "html", None)
    assert up.json("show", site.url("/old#top").removeprefix("http://"))["url"] == site.url("/roses.html")
    assert r"Moss likes \[bold]shade\[/bold]" in page["markdown"]
    for arguments, cause in [([site.url("/shed")], "not in the index"), ([site.url(), "--section=x"], "no section")]:
        failed = up.run("show", *arguments)
        assert (failed.returncode, failed.stdout) == (2, "") and cause in failed.stderr
