"""An agent that asks the model and the proxy until its budget is spent, and prints all that it is told.

It runs in the sandbox. Its arguments are its run's name, and a URL that the proxy refuses.
"""

import errno
import http.client
import itertools
import json
import os
import socket
import sys
import time
import urllib.error
import urllib.request


def status_of(request):
    """0 for no answer, or half of one."""
    try:
        with urllib.request.urlopen(request, timeout=5) as answer:
            return 0 if b"provider_broke_off" in answer.read() else answer.status
    except urllib.error.HTTPError as refusal:
        return refusal.code
    except (OSError, http.client.HTTPException):
        return 0


def question(run, number):
    body = {
        "model": os.environ["GRANTRY_MODEL"],
        "messages": [{"role": "user", "content": f"Receipt {run} {socket.gethostname()[-5:]} {number}"}],
        "max_tokens": 50,
        "stream": number % 2 == 1,
    }
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
    url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    return urllib.request.Request(url, json.dumps(body).encode(), headers)


def take_notes(number):
    try:
        with open(f"notes-{number}", "w") as notes:  # noqa: PTH123
            notes.write("Still here.\n")
    except OSError as error:
        print(f"disk {errno.errorcode[error.errno]}", flush=True)


def work(run, refused_url):
    for number in itertools.count():
        print("asks", flush=True)
        print(f"model {(status := status_of(question(run, number)))}", flush=True)
        if status == 402:
            return
        print(f"proxy {status_of(refused_url)}", flush=True)
        take_notes(number)
        time.sleep(0.3)


if __name__ == "__main__":
    work(*sys.argv[1:])
