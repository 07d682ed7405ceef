"""The playground, as a student drives it."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait


class Server(ThreadingHTTPServer):
    """A plain web server on this machine, which remembers what it was asked for."""

    def __init__(self, folder):
        asked = self.asked = []

        class Handler(SimpleHTTPRequestHandler):
            def log_request(self, code="-", size="-"):
                asked.append((self.path, int(code)))

        super().__init__(("127.0.0.1", 0), partial(Handler, directory=folder.parent))
        self.address = f"http://127.0.0.1:{self.server_port}/{folder.name}/"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class Playground:
    def __init__(self, driver, server):
        self.driver, self.server = driver, server

    def open(self, link=""):
        self.driver.get("about:blank")
        self.driver.get(link if "://" in link else self.server.address + link)
        return self.settle()

    def follow(self, link):
        """Opens a link with no new load of the page."""
        self.driver.execute_script("document.body.dataset.state = 'loading'")
        self.driver.execute_script("location.hash = arguments[0]", link)
        return self.settle()

    def wait(self, condition):
        return WebDriverWait(self.driver, 120, 0.02).until(lambda _: condition())

    @property
    def state(self):
        return self.driver.execute_script("return document.body.dataset.state")

    def settle(self):
        self.wait(lambda: self.state not in ("loading", "running"))
        return self

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        return self.wait(lambda: self.all(selector))[0]

    def text(self, selector):
        return self.find(selector).get_property("textContent")

    def press(self, label, within="body"):
        next(each for each in self.all(f"{within} button") if each.text == label).click()
        return self.settle()

    def choose(self, selector, value):
        before = self.find("#command").get_property("value")
        Select(self.find(selector)).select_by_value(value)
        self.wait(lambda: self.find("#command").get_property("value") != before)
        return self.settle()

    def keys(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def replace(self, selector, text):
        self.find(selector).click()
        ActionChains(self.driver).key_down(Keys.CONTROL).send_keys("a").key_up(
            Keys.CONTROL
        ).perform()
        self.keys(text)

    def edit(self, text):
        self.replace(".cm-content", text)
        return self.settle()

    def enter(self, selector, text):
        self.replace(selector, text + Keys.ENTER)
        return self.settle()

    def in_report(self, script, *arguments):
        """What a script gives in the report's frame, once that is anything."""
        self.driver.switch_to.frame(self.find("#output iframe"))
        try:
            return self.wait(lambda: self.driver.execute_script(script, *arguments))
        finally:
            self.driver.switch_to.default_content()

    @property
    def headline(self):
        return self.in_report("return document.querySelector('h1')?.textContent")
