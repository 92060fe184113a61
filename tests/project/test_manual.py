"""The manual's links lead somewhere, and it names every option, setting and call."""

import re

import pytest

from harness import BUILD, DUMP, ROOT, RUN, TOP, succeed

FOLDERS = [folder for folder in ROOT.iterdir()
           if folder.is_dir() and not folder.name.startswith(("build", ".git"))]
FILES = [*ROOT.glob("*.md"), *(path for folder in FOLDERS for path in folder.rglob("*")
                               if path.is_file() and "node_modules" not in path.parts)]
PAGES = [path for path in FILES if path.suffix == ".md"]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link's file and anchor."""
    return [((page.parent / (path or page.name)).resolve(), anchor)
            for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose(page))]


def broken_links(pages):
    return [f"{page}: {target}#{anchor}" for page in pages for target, anchor in links(page)
            if not target.exists() or anchor and anchor not in anchors(target)]


def test_every_link_resolves():
    assert broken_links(PAGES) == []


def test_every_link_of_an_installed_and_moved_manual_resolves(tmp_path):
    def install_files(action, stage):
        succeed(["packaging/install-files", action, BUILD, "1.0"], cwd=ROOT, env={
            "INSTALL_DESTDIR": stage, "INSTALL_PREFIX": "/usr", "INSTALL_LIBDIR": "lib"})

    install_files("install", tmp_path / "stage")
    moved = (tmp_path / "stage").rename(tmp_path / "moved")
    manual = moved / "usr/share/doc/libprof"
    pages = list(manual.rglob("*.md"))
    assert manual / "docs/reference/api.md" in pages
    assert broken_links(pages) == []
    install_files("uninstall", moved)
    assert not manual.exists()


def test_every_page_can_be_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    for page in reached:
        reached += {target for target, _ in links(page) if target in PAGES} - set(reached)
    assert [page for page in ROOT.glob("docs/**/*.md") if page not in reached] == []


def test_every_page_that_the_code_names_exists():
    # A released header names the pages of its own release.
    sources = [path for path in FILES if "golden" not in path.parts]
    missing = [f"{path}: {name}" for path in sources
               for name in re.findall(r"\bdocs/[\w/-]+\.md", path.read_text("latin-1"))
               if not (ROOT / name).exists()]
    assert missing == []


def test_every_row_of_a_table_has_as_many_cells_as_its_head():
    tables = [table for page in PAGES
              for table in re.findall(r"(?:^\|.*\n)+", prose(page), re.MULTILINE)]
    assert tables
    for table in tables:
        assert len({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1, table


def settings():
    return re.findall(r"PROFILE_\w+", succeed([RUN, "--help"]))


def options(tool):
    flags = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", succeed([tool, "--help"]), re.MULTILINE)
    return [flag for flag in flags if flag not in ("--help", "--version")
            and f"PROFILE_{flag[2:].upper().replace('-', '_')}" not in settings()]


def calls():
    return re.findall(r"\b(?:prof|PROF)_\w*[^_\W](?=\()", (ROOT / "include/libprof.h").read_text())


@pytest.mark.parametrize("names", [settings, calls, lambda: options(RUN), lambda: options(DUMP),
                                   lambda: options(TOP)],
                         ids=["settings", "calls", "prof-run", "prof-dump", "prof-top"])
def test_the_manual_names_all_that_users_can_type(names):
    manual = " ".join(page.read_text() for folder in ("guide", "reference")
                      for page in (ROOT / "docs" / folder).glob("*.md"))
    assert names()
    assert set(names()) - set(re.findall(r"[\w-]+", manual)) == set()
