"""Drives the page in headless Chromium, with the mouse and the keyboard."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

ROW_PIXELS = 18


def on_path(program):
    found = shutil.which(program)
    assert found, f"{program} is not on PATH: run `make check-viewers`"
    return found


def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = on_path("chromium")
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "disable-dev-shm-usage", "disable-smooth-scrolling"]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(service=Service(on_path("chromedriver")), options=options)


class Page:
    def __init__(self, driver, path, scheme="light", size=(1280, 720)):
        self.driver = driver
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False})
        self.use_scheme(scheme)
        driver.get(path.as_uri())
        self.settle()

    def settle(self):
        """Waits until scrolling, resizing and the like have been drawn."""
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def use_scheme(self, scheme):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.settle()

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).get_attribute("textContent")

    def click_text(self, text):
        self.driver.find_element(By.XPATH, f"//*[self::button or self::option]"
                                           f"[starts-with(., '{text}')]").click()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def search(self, query):
        self.driver.execute_script("arguments[0].select()", self.find("#search"))
        self.find("#search").send_keys(query)

    def table(self):
        return self.driver.execute_script(
            "return [...document.querySelectorAll('tbody tr')]"
            ".map((row) => [...row.cells].map((cell) => cell.textContent))")

    def move(self, selector, across, down_pixels, actions=None):
        """Adds a move of the mouse to this fraction of an element's width."""
        box = self.find(selector).rect
        actions = actions or ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(box["x"] + across * box["width"],
                                                            box["y"] + down_pixels)
        return actions

    def details(self):
        """The name of the box in question, and what is said about it."""
        return self.text("#details-name"), self.text("#details-facts")

    def hover(self, row, across):
        self.move("#flame", across, (row + 0.5) * ROW_PIXELS).perform()
        self.settle()
        return self.details()

    def click_box(self, row, across):
        self.move("#flame", across, (row + 0.5) * ROW_PIXELS).click().perform()

    def drag_timeline(self, start, end):
        actions = self.move("#timeline", start, 20).click_and_hold()
        self.move("#timeline", end, 20, actions).release().perform()

    def colour(self, row, across):
        """The red, green, blue and opacity at the top edge of a box, clear of its text."""
        return self.driver.execute_script(
            "const [canvas, across, y] = arguments;"
            "return [...canvas.getContext('2d').getImageData(across * canvas.width, y, 1, 1).data]",
            self.find("#flame"), across, row * ROW_PIXELS + 1)
