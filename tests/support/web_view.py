"""A running `flumi ui`, and a plain client that reads its pages and submits its forms."""

import http.client
import signal
from contextlib import closing, contextmanager
from html.parser import HTMLParser
from subprocess import PIPE, Popen
from tempfile import TemporaryFile
from urllib.parse import urlencode, urlsplit

from tests.support.commands import FLUMI
from tests.support.waiting import eventually


class Answer(HTMLParser):
    """An answer, with its HTML taken apart."""

    def __init__(self, response):
        super().__init__()
        self.status = response.status
        self.headers = response.headers
        self.body = response.read().decode()
        self.elements = []
        self.buttons = {}
        """Each button that submits, by its action's name, with the fields of its form."""
        self._words = []
        self._fields = {}
        self.feed(self.body)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.elements.append((tag, attributes))
        if tag == "form":
            self._fields = {}
        elif attributes.get("type") == "hidden":
            self._fields[attributes["name"]] = attributes["value"]
        elif "formaction" in attributes:
            name = attributes["id"].removeprefix("do-")
            self.buttons[name] = attributes | {"fields": self._fields}

    def handle_endtag(self, tag):
        if tag in ("td", "dt", "div"):
            self._words.append(" ")

    def handle_data(self, data):
        self._words.append(data)

    @property
    def links(self):
        return [attributes["href"] for tag, attributes in self.elements if tag == "a"]

    def why_disabled(self, action):
        button = self.buttons[action]
        return button["title"] if "disabled" in button else None


class View:
    def __init__(self, process):
        self.process = process
        self.sign_in_url = self.next_address()
        parts = urlsplit(self.sign_in_url)
        self.host = parts.netloc
        self.origin = f"http://{self.host}"
        self.root = parts.path.removesuffix("/")
        self.cookie = ""

    def next_address(self):
        return self.process.stdout.readline().strip()

    def take_address(self):
        """Return an address that signs in a browser. The one before it must have been used."""
        address = self.sign_in_url or self.next_address()
        self.sign_in_url = None
        return address

    def url(self, path):
        return f"{self.origin}{self.root}{path}"

    def send(self, target, method="GET", fields=None, **headers):
        """Send one request as a signed-in browser would. A header that is None is left out."""
        usual = {"Cookie": self.cookie}
        if fields is not None:
            usual |= {"Origin": self.origin, "Content_Type": "application/x-www-form-urlencoded"}
        sent = {k.replace("_", "-"): v for k, v in (usual | headers).items() if v is not None}
        with closing(http.client.HTTPConnection(self.host, timeout=60)) as connection:
            body = fields and urlencode(fields)
            connection.request(method, target.removeprefix(self.origin), body, sent)
            return Answer(connection.getresponse())

    def download(self, path):
        """Return a page's bytes, without the time that it takes to parse them."""
        with closing(http.client.HTTPConnection(self.host, timeout=60)) as connection:
            connection.request("GET", self.root + path, headers={"Cookie": self.cookie})
            return connection.getresponse().read()

    def sign_in(self):
        self.cookie = self.send(self.take_address()).headers["Set-Cookie"].partition(";")[0]
        return self

    def page(self, path, status=200):
        answer = self.send(self.root + path)
        assert answer.status == status, answer.text
        return answer

    def when(self, path, words, seconds=30):
        """Return the page once its own updates show those words."""

        def shows_them():
            answer = self.send(self.root + path, Flumi_Update="1")
            seen.append(answer.text)
            return words in answer.text and answer

        seen = []
        try:
            return eventually(shows_them, seconds)
        except AssertionError:
            raise AssertionError(f"{words!r} is not in: {seen[-1]}") from None

    def press(self, page, action, **typed):
        """Submit the button's form, even if it is disabled. Return the page that follows."""
        button = page.buttons[action]
        answer = self.send(button["formaction"], "POST", button["fields"] | typed)
        assert answer.status == 303, answer.text
        return self.send(answer.headers["Location"])


@contextmanager
def running_view(*flags, env, program=FLUMI, opens_browser=False):
    """Afterwards the command must end cleanly on Ctrl-C, and must have logged no traceback."""
    command = [program, "ui", *([] if opens_browser else ["--no-browser"]), *map(str, flags)]
    with (
        TemporaryFile("w+") as log,
        Popen(command, env=env, stdout=PIPE, stderr=log, text=True) as process,
    ):
        try:
            yield View(process)
        finally:
            process.send_signal(signal.SIGINT)
            status = process.wait(30)
            log.seek(0)
            logged = log.read()
            assert (status, "Traceback" in logged) == (0, False), logged
