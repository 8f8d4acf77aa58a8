"""A server on this computer that stands for a mirror of the runtime's files, or for a proxy."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Mirror(ThreadingHTTPServer):
    """It answers with `status` and a few wrong bytes. With `stalls`, it never sends the rest."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.status, self.stalls = [], 200, False
        self.is_asked, self.is_closing = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.is_closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror = self.server
        mirror.requests.append(self.path)
        self.send_response(mirror.status)
        self.send_header("Content-Length", "1000" if mirror.stalls else "7")
        self.end_headers()
        self.wfile.write(b"Sign in")
        mirror.is_asked.set()
        if mirror.stalls:
            mirror.is_closing.wait(60)

    def log_message(self, *_):
        pass
