"""Headless browsers that ask nothing of the network."""

import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.firefox.service import Service as FirefoxService

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
]


def on_path(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        pytest.fail(f"{names[0]} is not on PATH; scripts/test installs it")
    return found


def chromium_options(profile):
    options = webdriver.ChromeOptions()
    options.binary_location = on_path("chromium", "chromium-browser", "google-chrome")
    for flag in [*FLAGS, f"--user-data-dir={profile}"]:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium refuses to start as root without it
    return options


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = on_path("firefox-esr", "firefox")
    options.add_argument("-headless")
    for name in "captive-portal-service", "connectivity-service":
        options.set_preference(f"network.{name}.enabled", False)
    options.set_preference("network.dns.disabled", True)
    driver = Path(os.environ["ARCHSIM_TOOLS"], "bin/geckodriver")
    return webdriver.Firefox(
        service=FirefoxService(str(driver), log_path=os.devnull), options=options
    )
