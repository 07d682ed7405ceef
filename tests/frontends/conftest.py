"""A headless browser, for the tests of pages."""

import json

import pytest
from browsers import chromium_options, on_path
from selenium import webdriver
from selenium.webdriver.chrome.service import Service


class Browser(webdriver.Chrome):
    """Selenium's driver, which also opens a file offline and tells what went wrong in it."""

    def open(self, path, width=1280, height=800):
        """Shows a file in a window of that size, and forgets the logs of earlier pages."""
        self.get("about:blank")
        self.console_errors()
        self.requests()
        self.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False},
        )
        self.get(path.resolve().as_uri())

    def console_errors(self):
        """The errors and warnings since the last call."""
        return [entry["message"] for entry in self.get_log("browser")]

    def requests(self):
        """The addresses fetched since the last call, the page's own among them."""
        events = (json.loads(entry["message"])["message"] for entry in self.get_log("performance"))
        urls = (
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        )
        return [url for url in urls if url.startswith(("file:", "http:", "https:"))]

    def overflows_sideways(self):
        return self.execute_script(
            "const page = document.documentElement; return page.scrollWidth > page.clientWidth"
        )


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    options = chromium_options(tmp_path_factory.mktemp("profile"))
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING", "performance": "ALL"})
    driver = Browser(service=Service(on_path("chromedriver")), options=options)
    driver.set_network_conditions(offline=True, latency=0, throughput=0)
    yield driver
    driver.quit()
