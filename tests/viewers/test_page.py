"""The HTML page, used as a person would use it."""

import itertools
import json
import re

import pytest
from selenium.webdriver import Keys

from browser import Page, start_chromium
from examples import COMMAND, HOSTILE_THREAD, SHOWN_NAMES, assert_same_as_folded, export
from harness import Profile, time_in
from logs import MS, Log, simple_log

# One after the other in time. From the left, row 2 of the graph is parse, render and save.
PHASES = {"main;parse;scan": 400, "main;parse": 100, "main;render;draw;draw;copy": 300,
          "main;save;copy": 200}


@pytest.fixture(scope="module")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def open_page(chromium, tmp_path):
    numbers = itertools.count()
    yield lambda profile, *options: Page(
        chromium, export(profile, tmp_path / f"{next(numbers)}.html", *options))
    # Script errors end up here, and so does whatever the page's policy kept it from loading.
    assert chromium.get_log("browser") == []


@pytest.fixture
def phases(tmp_path):
    return Profile(simple_log(tmp_path / "phases", PHASES))


@pytest.fixture
def page(open_page, phases):
    return open_page(phases)


def shares(page):
    """Maps each function of the table to its self and total share."""
    return {name: (own, total) for own, total, name, _ in page.table()}


def names(page):
    return [row[2] for row in page.table()]


def test_stacks_and_times_are_those_of_folded(open_page, any_profile):
    data = json.loads(open_page(any_profile).text("#data"))
    functions, nodes, cells = data["functions"], data["nodes"], data["cells"]
    stacks = [()]
    for parent, function in zip(nodes["parent"][1:], nodes["func"][1:]):
        is_program = functions["kind"][function] == "owner"
        stacks.append(() if is_program else (*stacks[parent], functions["name"][function]))
    assert_same_as_folded(zip((stacks[node] for node in cells["node"]), cells["weightNs"]),
                          any_profile)


def test_the_page_loads_nothing(page):
    assert page.driver.execute_script("return performance.getEntriesByType('resource')") == []
    assert "default-src 'none'" in page.find("meta[http-equiv]").get_attribute("content")


def test_the_heading_has_the_command_the_quality_and_the_filters(open_page, mixed):
    page = open_page(mixed, "--ignore=pack")
    info = mixed.info("--ignore=pack")
    assert page.text("#command") == "server"
    assert "Filtered by --ignore pack to 85.3% of 170 ms" in page.text("#summary")
    assert info["notes"]
    for text in [info["quality"], *info["notes"]]:
        assert text in page.text("#quality")


def test_boxes_are_as_wide_as_their_time(page):
    assert page.hover(2, 0.49) == ("parse", "500 ms (50.0%) · self 100 ms · app")
    assert [page.hover(2, across)[0] for across in (0.51, 0.79, 0.81)] == [
        "render", "render", "save"]
    assert page.colour(3, 0.39)[3] == 255 and page.colour(3, 0.45)[3] == 0


def test_a_click_zooms_in_and_a_click_on_a_caller_zooms_out(page):
    page.click_box(2, 0.9)
    assert page.hover(3, 0.1) == ("copy", "200 ms (20.0%) · self 200 ms · app")
    page.click_box(1, 0.5)
    assert page.hover(3, 0.1)[0] == "scan"


def test_inversion_puts_hot_functions_above_their_callers(page):
    page.find("#invert").click()
    assert page.hover(1, 0.1) == ("copy", "500 ms (50.0%) · app")
    assert [page.hover(2, across)[0] for across in (0.1, 0.4, 0.6)] == ["draw", "save", "parse"]


def test_search_marks_boxes_and_counts_each_stack_once(page):
    plain = page.colour(3, 0.6)
    page.search("DRAW")
    assert page.text("#status") == "300 ms marked (30.0%)" and names(page) == ["draw"]
    assert page.colour(3, 0.6) != plain
    assert page.colour(3, 0.6)[3] == 255 > page.colour(3, 0.1)[3]


@pytest.mark.parametrize("query, status", [("/^s(can|ave)$/", r"600 ms marked \(60.0%\)"),
                                           ("s.an", "No match"),
                                           ("/(/", "Invalid regular expression.*")])
def test_only_a_query_between_slashes_is_a_pattern(page, query, status):
    page.search(query)
    assert re.fullmatch(status, page.text("#status"))


def test_dragging_on_the_timeline_selects_a_range_and_a_click_clears_it(page, phases):
    page.drag_timeline(0.7, 0.3)
    start, end = (page.find(field).get_attribute("value") for field in ("#from", "#to"))
    assert (float(start), float(end)) == pytest.approx((0.3, 0.7), abs=0.005)
    stacks = phases.stacks("--from", start, "--to", end)
    assert shares(page).keys() == {name for stack in stacks for name in stack}
    for name, (_, total) in shares(page).items():
        assert float(total[:-1]) == pytest.approx(100 * time_in(stacks, name) / time_in(stacks),
                                                  abs=0.5)
    page.drag_timeline(0.5, 0.5)
    assert shares(page)["save"] == ("0.0%", "20.0%") and page.text("#status") == ""


def test_a_range_takes_its_part_of_a_long_wait(open_page, waiting):
    page = open_page(waiting)
    page.find("#to").send_keys(Keys.CONTROL, "a", Keys.NULL, "0.05", Keys.ENTER)
    assert page.text("#status") == "50.0 ms selected"
    assert shares(page)["read"] == ("20.0%", "20.0%")


def test_the_zoom_outlasts_a_new_range(page):
    page.click_box(2, 0.6)
    page.drag_timeline(0.1, 0.9)
    assert page.hover(2, 0.05)[0] == "render"


def test_the_table_counts_recursion_once_and_sorts_by_any_column(page):
    assert names(page)[:3] == ["copy", "scan", "parse"]
    assert shares(page)["draw"] == ("0.0%", "30.0%")
    page.click_text("Total")
    assert names(page)[0] == "main"
    page.click_text("Function")
    assert names(page) == ["copy", "draw", "main", "parse", "render", "save", "scan"]
    page.click_text("Function")
    assert names(page)[0] == "scan"


def test_a_name_in_the_table_leads_to_its_heaviest_box(page):
    page.click_text("copy")
    assert page.details() == ("copy", "300 ms (30.0%) · self 300 ms · app")
    assert page.text("#status") == "500 ms marked (50.0%)"


def test_unnamed_code_is_found_by_the_short_name_that_is_shown(open_page, tmp_path):
    log = Log()
    process = log.process()
    module = process.module("/nowhere/libz.so.1.2.13")
    process.sample(["main", process.frame(module, 0x5808, function_start=0x5800)], 10)
    page = open_page(Profile(log.save(tmp_path / "log")))
    page.search("libz+0x5800")
    assert page.table() == [["100%", "100%", "libz+0x5800", "libz"]]
    assert page.hover(2, 0.5)[0] == "libz.so.1.2.13+0x5800"


def test_kernel_time_is_its_callers_self_time(open_page, mixed):
    found = shares(open_page(mixed))
    assert (found["write"], found["[kernel]"]) == (("11.8%", "11.8%"), ("0.0%", "11.8%"))


def test_programs_are_roots_and_the_picker_narrows_to_one_thread(open_page, mixed):
    page = open_page(mixed)
    assert [page.hover(1, across)[0] for across in (0.1, 0.95)] == ["server", "helper"]
    page.click_text("server (pid 100): worker")
    assert page.text("#status") == "45.0 ms selected"
    assert set(names(page)) == {name for stack in mixed.stacks("--thread=worker") for name in stack}


def test_idle_threads_are_set_aside_until_asked_for(open_page, waiting):
    page = open_page(waiting)
    assert "park" not in names(page)
    page.click_text("All threads")
    assert shares(page)["park"] == ("50.0%", "50.0%")


def test_reset_undoes_every_choice(page):
    before = page.table()
    page.search("scan")
    page.drag_timeline(0.1, 0.2)
    page.find("#invert").click()
    page.click_text("Reset")
    assert (page.table(), page.text("#status"), page.hover(2, 0.9)[0]) == (before, "", "save")


def test_the_keyboard_alone_moves_zooms_inverts_and_searches(page):
    for _ in range(10):
        if page.driver.switch_to.active_element != page.find("#flame-scroller"):
            page.press(Keys.TAB)
    page.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.RIGHT, Keys.LEFT)
    assert page.details()[0] == "render"
    page.press(Keys.ENTER, Keys.RIGHT)
    assert page.details()[0] == "render"  # its neighbours are out of view
    page.press(Keys.ESCAPE, Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.UP)
    assert page.details()[0] == "parse"
    page.press("i", Keys.DOWN)
    assert page.details()[0] == "copy"
    page.press("/", "main")
    assert page.text("#status") == "1.00 s marked (100%)"


def test_inlined_code_is_said_to_be_and_has_its_source(open_page, recorded):
    page = open_page(recorded)
    page.click_text("stir")
    assert re.search(r"inlined · named · \S*named\.c:\d+$", page.details()[1])


def test_the_graph_follows_the_colour_scheme(page):
    assert min(page.colour(0, 0.5)[:3]) > 150
    page.use_scheme("dark")
    assert max(page.colour(0, 0.5)[:3]) < 100


def test_a_comparison_colours_and_lists_what_changed(open_page, phases, tmp_path):
    base = simple_log(tmp_path / "base", {"main;parse;scan": 100, "main;parse": 101,
                                          "main;render;draw;draw;copy": 700, "main;gone": 99})
    page = open_page(phases, "--diff", base)
    assert page.table()[:4] == [["+300 ms", "400 ms", "+300 ms", "scan"],
                                ["-200 ms", "500 ms", "-200 ms", "copy"],
                                ["-99.0 ms", "0", "-99.0 ms", "gone"],
                                ["~ -1.00 ms", "100 ms", "+299 ms", "parse"]]
    scan, parse, copy, main = (page.colour(*at) for at in [(3, .1), (2, .1), (5, .6), (1, .1)])
    assert scan[0] - scan[2] > parse[0] - parse[2] > 30 and copy[2] - copy[0] > 100
    assert abs(main[0] - main[2]) < 10
    assert "within sampling noise" in page.text("#summary")
    assert not page.find("#timeline").is_displayed() and not page.find("#from").is_displayed()
    assert open_page(phases, "--diff", base, "--normalize").table()[0][0] == "+30.0%"


def test_hostile_names_stay_text(open_page, hostile):
    page = open_page(hostile)
    assert page.text("#command") == " ".join(COMMAND) and page.driver.title.startswith("app </")
    assert HOSTILE_THREAD in page.text("#threads")
    assert {page.hover(2, (step + 0.5) / 30)[0] for step in range(29)} == SHOWN_NAMES
    assert page.driver.execute_script(
        "return ['script', 'h1', 'img', 'td b'].map((tag) => document.querySelectorAll(tag).length)"
    ) == [2, 1, 0, 0]


def test_a_run_without_samples_says_so(open_page, tmp_path):
    page = open_page(Profile(simple_log(tmp_path / "log", {})))
    assert page.table() == [] and page.text("#status") == "There are no samples to show"


def test_the_page_opens_at_the_end_of_a_very_long_trunk(open_page, tmp_path):
    log = Log()
    log.process().sample(["deep"] * 50_000 + ["fork", "left"], 6) \
        .sample(["deep"] * 50_000 + ["fork", "right"], 4)
    page = open_page(Profile(log.save(tmp_path / "log")))
    assert page.details()[0] == "fork" and re.match(r"▲ 49,9\d\d rows", page.text("#rows-above"))
    page.drag_timeline(0.1, 0.9)
    assert page.details()[0] == "fork" and page.text("#rows-above")
    assert shares(page)["deep"] == ("0.0%", "100%")


def test_a_hundred_thousand_stacks_stay_exact_in_a_small_document(open_page, tmp_path):
    log = Log()
    process = log.process()
    for number in range(100_000):
        digits = f"{number:05}"
        process.sample(["main", f"a{digits[0]}", f"b{digits[1]}", f"leaf{digits[2:]}"], 1, MS)
    page = open_page(Profile(log.save(tmp_path / "log")))
    assert page.driver.execute_script("return document.querySelectorAll('*').length") < 1000
    page.find("#more").click()
    assert len(page.table()) == 120
    page.search("leaf99")
    assert page.text("#status") == "1.00 s marked (1.0%)"
    page.click_box(3, 0.505)
    assert page.hover(4, 0.5)[1].startswith("1.00 ms")
    page.find("#reset").click()
    page.drag_timeline(0.02, 0.08)
    page.search("/^a[0-9]$/")
    assert list(shares(page)) == ["a0"]


def point_at_event(page, lane, across):
    """The lines about the marker or stall at this place."""
    page.move("#events", across, 14 * lane + 7).perform()
    page.settle()
    return page.find("#event-details").text.splitlines()


def test_markers_and_stalls_lie_below_their_time_with_their_details(open_page, eventful):
    page = open_page(eventful)
    assert page.text("#events-legend").startswith("3 markers · 1 stall")
    assert point_at_event(page, 0, 0.2) == [
        "Stall", "At 0.100000 s for 200 ms on app (tid 100)", "100% in pack < save < main"]
    assert point_at_event(page, 1, 0.1) == [
        "click", "<b>left</b> {marker.name}", "At 0.100000 s on app (tid 100)",
        "Stack: on_click < main"]
    assert point_at_event(page, 2, 0.59)[2:] == [
        "At 0.400000 s for 200 ms on app (tid 100)", "Stack: reflow < main",
        "Cause, at 0.100000 s on editor (tid 101): invalidate < type < run"]
    assert point_at_event(page, 2, 0.65) == []
    assert "not recorded" in page.text("#timeline-legend")
    assert "in 800 ms (2 recordings over 1.00 s)" in page.text("#summary")


def test_the_keyboard_steps_through_the_markers_of_the_chosen_threads(open_page, eventful):
    page = open_page(eventful)
    page.find("#events").send_keys(Keys.LEFT, Keys.LEFT)
    assert page.text("#event-details b") == "layout"
    page.click_text("editor (tid 101)")
    page.find("#events").send_keys(Keys.RIGHT)
    assert page.find("#event-details").text.splitlines()[::2] == ["paint",
                                                                  "Cause: missing from the log"]


def test_a_flood_of_markers_is_thinned_and_hides_no_rare_one(open_page, tmp_path):
    log = Log()
    process = log.process()
    for serial in range(30_000):
        process.wait(1).marker("rare" if serial == 15_001 else "tick")
    page = open_page(Profile(log.save(tmp_path / "log")))
    assert page.text("#events-legend").startswith("10,001 of 30,000 markers")
    assert point_at_event(page, 1, 0.5)[0] == "rare"


def test_labels_and_runtime_functions_have_colours_of_their_own(open_page, eventful):
    page = open_page(eventful)
    page.click_text("request")
    assert page.details() == ("request", "100 ms (12.5%) · self 0 · label")
    page.click_text("render")
    assert page.details()[1].endswith("view.lua:12")
    assert "runtime functions 12.5%" in page.text("#flame-legend")
