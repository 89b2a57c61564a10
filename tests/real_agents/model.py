"""A model that follows a script. It shows what a real one is sent, not whether it would obey."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from real_agents import wire


class Model:
    def __init__(self, listener):
        self.url = "http://{}:{}".format(*listener.getsockname())
        self.heard = []  # for each request, what the CLI added since the model last spoke
        self._scripts = {"": []}
        self._faults = []
        self._server = ThreadingHTTPServer(None, _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket = listener
        self._server.model = self
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def script(self, *steps, marker=""):
        """Add replies, one for each request. When they run out, the reply is "Done.".

        A step is text, which ends the turn; a `Call`; or a function that returns either, and runs
        while the CLI waits. A request takes from the script whose marker comes last in its
        conversation, or else from the one without a marker.
        """
        self._scripts.setdefault(marker, []).extend(steps)

    def reply(self, request):
        whole, news = wire.conversation(request)
        self.heard.append(news)
        markers = [marker for marker in self._scripts if marker and marker in whole]
        steps = self._scripts[max(markers, key=whole.rfind, default="")]
        step = steps.pop(0) if steps else "Done."
        try:
            return step() if callable(step) else step
        except Exception as fault:  # raised by `close`, since no test would see it on this thread
            self._faults.append(fault)
            return "The script failed."

    def close(self):
        self._server.shutdown()
        if self._faults:
            raise self._faults[0]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if request.get("stream") or "streamGenerate" in self.path:
            # A request without tools is the CLI's own business, such as a title.
            reply = self.server.model.reply(request) if request.get("tools") else "{}"
            kind, body = "text/event-stream", wire.stream(self.path, reply, request)
        else:
            kind, body = "application/json", wire.aside()
        with suppress(ConnectionError):  # the CLI was stopped
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
