"""Headless Firefox under Selenium. Debian has no geckodriver, so this speaks Marionette, which Firefox has built in."""

import json
import socket
import subprocess
import time
from pathlib import Path

from selenium import webdriver

START_SECONDS = 120
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0,
               "browser.aboutwelcome.enabled": False, "browser.shell.checkDefaultBrowser": False}
COMMANDS = {"newSession": "NewSession", "get": "Navigate", "goBack": "Back", "goForward": "Forward", "refresh": "Refresh",
            "getCurrentUrl": "GetCurrentURL", "findElement": "FindElement", "findElements": "FindElements",
            "findChildElement": "FindElement", "findChildElements": "FindElements", "clickElement": "ElementClick",
            "getElementText": "GetElementText", "getElementTagName": "GetElementTagName", "getElementRect": "GetElementRect",
            "getElementAttribute": "GetElementAttribute", "getElementProperty": "GetElementProperty",
            "getElementValueOfCssProperty": "GetElementCSSValue", "isElementSelected": "IsElementSelected",
            "isElementEnabled": "IsElementEnabled", "w3cGetActiveElement": "GetActiveElement",
            "w3cExecuteScript": "ExecuteScript", "actions": "PerformActions", "setWindowRect": "SetWindowRect",
            "screenshot": "TakeScreenshot"}


class Marionette:
    """Takes the place of Selenium's connection to a driver. A message is its length, a colon, and JSON."""

    def __init__(self, firefox, profile):
        profile = Path(profile)
        (profile / "user.js").write_text("".join(f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
                                                 for name, value in PREFERENCES.items()))
        self.process = subprocess.Popen(["env", f"HOME={profile}", firefox, "--headless", "--marionette", "--no-remote",
                                         "--profile", profile], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            self.stream = socket.create_connection(("127.0.0.1", self.port_in(profile)), START_SECONDS).makefile("rwb")
            self.receive()
        except BaseException:
            self.close()
            raise

    def port_in(self, profile):
        file, deadline = profile / "MarionetteActivePort", time.monotonic() + START_SECONDS
        while not (file.exists() and file.read_text()):
            assert self.process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
            time.sleep(0.05)
        return int(file.read_text())

    def receive(self):
        digits = b""
        while (letter := self.stream.read(1)) != b":":
            assert letter, "Firefox has ended"
            digits += letter
        return json.loads(self.stream.read(int(digits)))

    def execute(self, command, parameters):
        if command == "quit":
            return None
        if command.startswith("findChild"):
            parameters["element"] = parameters.pop("id")
        message = json.dumps([0, 1, f"WebDriver:{COMMANDS[command]}", {} if command == "newSession" else parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            return {"status": error["error"], "value": error}
        return result if isinstance(result, dict) and "value" in result else {"value": result}

    def close(self):
        self.process.terminate()
        self.process.wait()


def start(firefox, profile, width=1400, height=1300):
    browser = webdriver.Remote(Marionette(firefox, profile), options=webdriver.FirefoxOptions())
    browser.set_window_size(width, height)
    return browser
