"""Headless Chromium, in a network namespace of its own and with a clean environment."""

import os
import shlex
import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright

from hack.toolchain import install_debian

_SEALED = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-current-user"])]
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-sync", "--disable-component-update"]


@asynccontextmanager
async def browsing(folder):
    """Gives a page, the URLs that it asks for, and its errors and console messages."""
    install_debian([] if shutil.which("chromium") else ["chromium"])
    launcher = folder / "chromium"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join([*_SEALED, shutil.which("chromium")])} "$@"\n')
    launcher.chmod(0o700)
    async with async_playwright() as playwright:
        env = {"HOME": str(folder), "PATH": os.defpath}
        browser = await playwright.chromium.launch(executable_path=launcher, args=_QUIET, env=env)
        page, requests, errors = await browser.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        yield page, requests, errors
        await browser.close()
