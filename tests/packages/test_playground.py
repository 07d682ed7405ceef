import base64
import gzip
import json
import re
import shlex
import zlib
from urllib.parse import unquote, urlsplit

import browsers
import pytest
from playground import Playground, Server
from random_runs import random_runs
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service

pytestmark = pytest.mark.packages


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def driver(request, site, tmp_path_factory):
    if request.param == "firefox":
        started = browsers.firefox()
    else:
        options = browsers.chromium_options(tmp_path_factory.mktemp("profile"))
        started = webdriver.Chrome(
            service=Service(browsers.on_path("chromedriver")), options=options
        )
    yield started
    started.quit()


@pytest.fixture
def page(driver, site):
    """Each test has a port of its own, and so finds nothing stored."""
    driver.set_window_size(1366, 768)
    server = Server(site)
    yield Playground(driver, server)
    server.stop()


def link_to(files, words, view="Text"):
    packed = zlib.compress(json.dumps({"files": files, "words": words, "view": view}).encode())
    return "#work=" + base64.urlsafe_b64encode(packed[2:-4]).decode().rstrip("=")


def test_it_opens_on_the_main_job_from_a_small_download(page, site):
    assert "tpu-v1 runs gemm_1024.trace in 36" in page.open().headline
    assert {status for _, status in page.server.asked} == {200}
    fetched = [site.parent / unquote(path[1:]) for path, _ in page.server.asked]
    files = [path / "index.html" if path.is_dir() else path for path in fetched]
    assert sum(len(gzip.compress(file.read_bytes(), 6)) for file in files) < 5e6


def test_the_report_follows_the_editor_and_the_settings(page):
    page.open("#array").press("Text").edit("gemm m=90 n=4 k=4")
    assert "100 cycles" in page.text("#output")
    page.enter("[name='array.cols']", "2")
    assert "196 cycles" in page.text("#output")
    page.choose("[name='array.dataflow']", "os").press("Replay")
    assert page.in_report(
        "return document.querySelector('.replay-array p')?.textContent"
    ).startswith("Output")
    page.choose("#machine", "textbook-gpu").find("[name='sm.max_warps']")
    assert "textbook-gpu runs" in page.press("Report").headline


def test_an_error_is_marked_at_its_line(page):
    page.open().edit("gemm m=4 n=4 k=4\ngemm m=4 n=4 depth=4")
    assert page.text("#messages pre").startswith("gemm_1024.trace:2: ")
    assert "".join(each.text for each in page.all(".cm-lintRange-error")) == "gemm m=4 n=4 depth=4"
    assert page.edit("gemm m=4 n=4 k=4").state == "done"
    assert page.all(".cm-lintRange-error") == []


def test_a_fault_of_a_kernel_is_marked_in_its_ptx(page):
    trace = "\n".join(line.text for line in page.open("#ptx").all(".cm-line"))
    page.edit(trace.replace("stride=8", "stride=9"))
    assert "out of bounds" in page.text("#messages")
    page.press("Go to line 22")
    assert "ld.global.f32" in page.text(".cm-activeLine")


def test_compare_and_sweep(page):
    page.open().press("compare").press("Text")
    assert re.search(r"tpu-v1 +epyc-7742 +a100-sxm-40gb", page.text("#output"))
    page.press("sweep").enter("#vary", "array.rows=64,128 cores=1,2")
    assert page.text("#output").count("\ntpu-v1 ") == 4
    assert page.press("Report").headline


def test_every_example_runs(page, site):
    examples = json.loads((site / "catalogue.json").read_text())["examples"]
    assert [each["id"] for each in examples if "sheet" in each] == [f"lab{n}" for n in range(1, 15)]
    page.open()
    for example in examples[1:]:
        assert page.follow(example["id"]).state == "done", page.text("#messages")


@pytest.mark.parametrize(
    ("lab", "shown"), [("lab1", "shadow"), ("lab4", "99.5%"), ("lab11", "total: 0 of 10")]
)
def test_a_lab_is_worked_by_its_buttons(page, lab, shown):
    steps = page.open(f"#{lab}").all(".step")
    steps[-1 if lab == "lab11" else 0].click()
    assert shown in page.settle().text("#output")


def test_own_files_open(page, root, tmp_path):
    machine = tmp_path / "my chip.toml"
    machine.write_bytes('extends = "tpu-v4"\r\ncores = 1\r\n'.encode("utf-16"))
    network = root / "tests/frontends/importers/networks/exported/cnn_dynamo.onnx"
    page.open().find("#chooser").send_keys(f"{machine}\n{network}")
    page.wait(lambda: "onnx" in page.find("#command").get_property("value"))
    assert "my chip runs cnn_dynamo.onnx" in page.settle().headline
    assert "my chip runs cnn_dynamo.onnx" in page.open().headline


def test_work_outlasts_a_reload_another_example_and_a_link(page):
    page.open().press("Text").edit("gemm name=mine m=8 n=8 k=8").press("Share")
    link = page.find("#link").get_property("value")
    page.edit("gemm name=later m=8 n=8 k=8").choose("#example", "array").choose("#example", "gemm")
    assert "later" in page.open().text("#output")
    assert "mine" in page.open(link).text("#output")
    assert "mine" in page.open().text("#output")
    assert "later" in page.open("#gemm").text("#output")


def test_a_links_content_stays_text(page):
    markup = "<img src=x onerror=alert(1)></script><b id=planted>"
    name = "<i id=planted>.trace"
    files = [[name, f'gemm name="{markup}" m=4 n=4 k=4']]
    page.open(link_to(files, ["--machine", "textbook-tpu", "--trace", name], "Report"))
    assert name in page.headline
    assert page.in_report("return !document.getElementById('planted') && origin === 'null'")
    assert markup in page.press("JSON").text("#output")
    page.open(link_to([[name, markup]], [markup], markup))
    assert page.state == "failed"
    assert page.all("#planted") == page.all("img:not(.cm-widgetBuffer)") == []


def test_a_damaged_link_loses_nothing(page):
    page.open().edit("gemm name=mine m=8 n=8 k=8")
    whole = link_to([["a.trace", "x" * 999]], ["--help"])
    for link in whole[:-9], link_to([["../a", ""]], []), link_to([["a", "x" * 2**23]], []):
        assert "damaged" in page.open(link).text("#notice")
        assert "mine" in page.text(".cm-content")


def test_a_long_run_shows_progress_and_stops_with_no_network(page):
    page.open().press("Text").server.stop()
    page.replace("#command", "--arch cpu --trace cube --define n=8192 --engine step" + Keys.ENTER)
    page.wait(lambda: "cycles clocked" in page.text("#status"))
    assert page.press("Stop").state == "stopped"
    assert "14 cycles" in page.enter("#command", "--machine textbook-tpu --trace tiny").text(
        "#output"
    )
    assert page.choose("#example", "lab2").state == "done"


def test_the_keyboard_reaches_everything(page):
    page.open().find("[name='array.rows']")
    reached = []
    while "save-result" not in reached:
        page.keys(Keys.TAB)
        reached.append(
            page.driver.execute_script(
                "const at = document.activeElement;"
                "return at.id || at.name || at.ariaLabel || at.textContent"
            )
        )
        if reached[-1] == "JSON":
            page.keys(Keys.SPACE)
        assert len(reached) < 99
    assert {
        "example",
        "share",
        "gemm_1024.trace",
        "sweep",
        "machine",
        "array.rows",
        "command",
        "stop",
    } <= set(reached)
    assert json.loads(page.settle().text("#output"))["total"]["cycles"] == 25203
    page.driver.execute_script("document.body.dataset.state = 'loading'")
    ActionChains(page.driver).key_down(Keys.CONTROL).send_keys(Keys.ENTER).key_up(
        Keys.CONTROL
    ).perform()
    assert page.settle().state == "done"


def test_it_fits_a_laptop_and_a_phone(page, site):
    (site / "phone.html").write_text('<iframe src="./#lab4" width="360" height="640"></iframe>')
    page.open("#lab4")
    sizes = """const all = document.documentElement;
        return [all.scrollWidth - all.clientWidth, all.scrollHeight - all.clientHeight]"""
    assert page.driver.execute_script(sizes) == [0, 0]
    page.driver.get(page.server.address + "phone.html")
    page.driver.switch_to.frame(0)
    page.wait(lambda: page.state == "done")
    assert page.driver.execute_script(sizes)[0] == 0
    page.driver.switch_to.default_content()


def test_its_json_is_the_native_programs(page, archsim, tmp_path):
    page.open()
    for trace, words in random_runs(3, 4):
        (tmp_path / "run.trace").write_text(trace)
        link = link_to([["run.trace", trace]], words, "JSON")
        assert page.follow(link).text("#output") == archsim(*words, "--format", "json"), shlex.join(
            words
        )


def test_the_site_has_the_whole_manual_and_no_key(site, root):
    pages = {path.relative_to(root).with_suffix(".html") for path in root.glob("docs/**/*.md")}
    assert pages <= {path.relative_to(site / "manual") for path in site.glob("manual/**/*")}
    assert [path for path in site.rglob("*") if path.name == "keys"] == []
    for path in [site / "index.html", *site.glob("manual/**/*.html")]:
        for link in map(urlsplit, re.findall(r'(?:href|src)="([^"]*)"', path.read_text())):
            target = path.parent / unquote(link.path) if link.path else path
            assert link.scheme or target.is_file(), (path, link)
            assert (
                link.scheme or not link.fragment or f'id="{link.fragment}"' in target.read_text()
            ), (path, link)
