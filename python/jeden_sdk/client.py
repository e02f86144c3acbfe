"""One `jeden rpc` process, its sessions and their runs."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, Self, Unpack

from . import protocol as wire

# The server reads no longer line, and could not say which call it had refused.
_MAX_FRAME_BYTES = 1 << 20


class JedenError(Exception):
    """A refused call. `code` is the protocol's, or `closed` once the process has gone."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Jeden(wire.Calls):
    """One `jeden rpc` process. It can run many sessions at once, from any thread.

    `on_permission` decides on a call that lacks its grant; without it, or if it raises, the call is denied.
    `on_question` answers the executor; without it, or if it raises, the run is cancelled and its work retained.
    """

    def __init__(
        self,
        command: str | os.PathLike[str] = "jeden",
        *,
        cwd: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
        on_permission: Callable[[wire.PermissionRequest], bool] | None = None,
        on_question: Callable[[wire.InputRequest], str] | None = None,
    ) -> None:
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen([command, "rpc"], cwd=cwd, env=env, stdin=pipe, stdout=pipe)
        except OSError as error:
            raise JedenError("closed", f"cannot start {command}: {error}; install it, or pass its path") from error
        self._on_permission, self._on_question = on_permission, on_question
        self._ids = itertools.count(1)
        self._calls: dict[int, Future[Any]] = {}
        self._streams: dict[str, SimpleQueue[wire.SessionEvent | None]] = {}
        self._writing = threading.Lock()
        self._closed: JedenError | None = None
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def new_session(self, **options: Unpack[wire.SessionOptions]) -> Session:
        return Session(self, self.call("session/new", options)["sessionId"])

    def open_session(self, session: str, **options: Unpack[wire.SessionOptions]) -> Session:
        return Session(self, self._call("session/open", {**options, "session": session})["sessionId"])

    def close(self) -> None:
        """Interrupts what is under way, and waits for the process to end."""
        with contextlib.suppress(JedenError):
            self.call("shutdown", {})
        self._reader.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, method: str, params: Any) -> Any:
        return self._send(method, params).result()

    def _send(self, method: str, params: Any) -> Future[Any]:
        number = next(self._ids)
        line = json.dumps({"id": number, "method": method, "params": params}, ensure_ascii=False).encode()
        if len(line) > _MAX_FRAME_BYTES:
            raise JedenError("malformed_frame", "the call is over 1 MiB; put the details in a file and name that")
        reply: Future[Any] = Future()
        # A failed write means that the process has gone, which the reader reports.
        with self._writing, contextlib.suppress(BrokenPipeError):
            if self._closed or not self._process.stdin:
                raise self._closed or JedenError("closed", "the process takes no input")
            self._calls[number] = reply
            self._process.stdin.write(line + b"\n")
            self._process.stdin.flush()
        return reply

    def _run(self, method: str, session_id: str, params: Mapping[str, object]) -> Run:
        request_id = f"sdk-{next(self._ids)}"
        target: wire.RequestParams = {"sessionId": session_id, "requestId": request_id}
        events: SimpleQueue[wire.SessionEvent | None] = SimpleQueue()
        self._streams[request_id] = events
        reply = self._send(method, {**params, **target})
        reply.add_done_callback(lambda _: self._streams.pop(request_id).put(None))
        return Run(events, reply, lambda: self.call("session/cancel", target)["aborted"])

    def _read(self) -> None:
        for line in self._process.stdout or ():
            self._receive(json.loads(line))
        with self._writing:
            self._closed = JedenError("closed", f"jeden rpc has ended ({self._process.wait()})")
            with contextlib.suppress(BrokenPipeError):
                self._process.__exit__(None, None, None)
        for reply in self._calls.values():
            reply.set_exception(self._closed)

    def _receive(self, frame: dict[str, Any]) -> None:
        # A handler has a thread of its own, so that it may take its time, and call back.
        match frame:
            case {"method": "session/event", "params": event} if event["requestId"] in self._streams:
                self._streams[event["requestId"]].put(event)
            case {"method": "session/request_permission", "params": request}:
                threading.Thread(target=self._decide, args=[request], daemon=True).start()
            case {"method": "session/request_input", "params": request}:
                threading.Thread(target=self._answer, args=[request], daemon=True).start()
            case {"id": int(number), "error": error}:
                self._calls.pop(number).set_exception(JedenError(error["code"], error["message"]))
            case {"id": int(number), "result": result}:
                self._calls.pop(number).set_result(result)

    def _decide(self, request: wire.PermissionRequest) -> None:
        approved = False
        try:
            approved = bool(self._on_permission and self._on_permission(request))
        finally:
            self._send("session/permission_response", {"token": request["token"], "approved": approved})

    def _answer(self, request: wire.InputRequest) -> None:
        answer = None
        try:
            answer = self._on_question(request) if self._on_question else None
        finally:
            if isinstance(answer, str):
                self._send("session/input_response", {"token": request["token"], "answer": answer})
            else:
                self._send("session/cancel", {"sessionId": request["sessionId"], "requestId": request["requestId"]})


class Session:
    def __init__(self, jeden: Jeden, session_id: str) -> None:
        self._jeden = jeden
        self.id = session_id

    def pursue(self, objective: str, **proof: Unpack[wire.ProofOptions]) -> Run:
        """Works on an objective until it is verified."""
        return self._jeden._run("session/pursue", self.id, {**proof, "objective": objective})

    def prompt(self, prompt: str, **proof: Unpack[wire.ProofOptions]) -> Run:
        """Takes one turn of a conversation."""
        return self._jeden._run("session/prompt", self.id, {**proof, "prompt": prompt})

    def continue_work(self) -> Run:
        """Goes on with retained work."""
        return self._jeden._run("session/completion/continue", self.id, {})

    def completion(self) -> wire.Summary:
        return self._jeden.call("session/completion/get", {"sessionId": self.id})["completion"]


class Run:
    """Work under way. Iterate it for its events."""

    def __init__(
        self,
        events: SimpleQueue[wire.SessionEvent | None],
        reply: Future[wire.PromptResult],
        cancel: Callable[[], bool],
    ) -> None:
        self._events, self._reply, self._cancel = events, reply, cancel

    def __iter__(self) -> Iterator[wire.SessionEvent]:
        while event := self._events.get():
            yield event
        # The end is put back for whoever iterates again.
        self._events.put(None)
        self.result()

    def result(self, timeout: float | None = None) -> wire.PromptResult:
        """Waits for the end. Only `["completion"]["complete"]` says that the work is done."""
        return self._reply.result(timeout)

    def cancel(self) -> bool:
        """Interrupts the run, and says whether it was still going. The work stays retained."""
        return self._cancel()
