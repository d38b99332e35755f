"""Making a C call in another thread, so that its caller can stop waiting.

Python raises KeyboardInterrupt only between bytecodes, and only in the main thread.
"""

import atexit
import ctypes
import sys
import threading
from collections.abc import Callable
from queue import SimpleQueue
from time import monotonic
from typing import Generic, Self, TypeAlias, TypeVar

from ..base.errors import DeadlineExceededError

Result = TypeVar("Result")

_POLL_SECONDS = 0.05
"""A signal that reaches another thread does not wake the main one."""

_Inbox: TypeAlias = "SimpleQueue[Callable[[_Inbox], None]]"
_idle_workers: list[_Inbox] = []
unattended: set[int] = set()
"""The ids of servers and partial runs, which compute while no call waits for them."""


def can_be_interrupted() -> bool:
    """Whether this is the main thread, and Python has not begun to exit."""
    main = threading.main_thread()
    return threading.get_ident() == main.ident and main.is_alive()


def needs_job(timeout: float | None) -> bool:
    """Whether anything could make this thread stop waiting for a call."""
    return threading.main_thread().is_alive() if timeout else can_be_interrupted()


def patiently(call: Callable[[], Result], timeout: float | None = None) -> Result:
    """Return `call()`. After Ctrl-C or `timeout` seconds, raise and let it go on."""
    return Job(call).start().result(timeout) if needs_job(timeout) else call()


class Job(Generic[Result]):
    """A call for a daemon thread, which does not keep the process from exiting."""

    _result: Result
    _error: BaseException | None = None

    def __init__(self, call: Callable[[], Result]) -> None:
        self.is_running = False
        self._call = call
        self._ended = threading.Lock()
        self._ended.acquire()

    def start(self) -> Self:
        try:
            self.is_running = True
            _hand_over(self._run)
        except BaseException:
            if vars(self).pop("_call", None):  # No worker took it, and now none can.
                self.is_running = False
            raise
        return self

    def wait(self, seconds: float | None = None) -> bool:
        """Wait until the call has ended, or for `seconds`. Return whether it has."""
        deadline = monotonic() + (1e9 if seconds is None else seconds)
        while self.is_running and (left := deadline - monotonic()) > 0:
            self._ended.acquire(timeout=min(left, _POLL_SECONDS))
        return not self.is_running

    def result(self, seconds: float | None = None) -> Result:
        """Return what the call returns, or raise what it raises."""
        if not self.wait(seconds):
            raise DeadlineExceededError("the run did not end within its timeout")
        if self._error:  # Kept here, it would form a cycle with its traceback.
            raise vars(self).pop("_error")
        return self._result

    def _run(self, inbox: _Inbox) -> None:
        try:
            self._result = vars(self).pop("_call")()
        except BaseException as error:
            self._error = error
        _idle_workers.append(inbox)
        self.is_running = False
        self._ended.release()


def _hand_over(run: Callable[[_Inbox], None]) -> None:
    try:  # No bytecode runs between the two, so an interrupt loses no worker.
        next(map(SimpleQueue.put, iter(_idle_workers.pop, None), [run]))
    except IndexError:
        inbox: _Inbox = SimpleQueue()
        inbox.put(run)
        threading.Thread(target=_work, args=[inbox], daemon=True).start()


def _work(inbox: _Inbox) -> None:
    while True:
        inbox.get()(inbox)


@atexit.register
def _skip_static_destructors() -> None:
    """Keep `exit` from unmapping a kernel that is still running in another thread."""
    files = [frame.f_code.co_filename for frame in sys._current_frames().values()]
    others = sum("genop_runtime" in file for file in files) - len(_idle_workers) - 1
    if (unattended or others > 0) and hasattr(libc := ctypes.CDLL(None), "on_exit"):
        # Once Python has finished, these run before all other handlers, last first.
        libc.on_exit(libc._exit, None)  # It is given the exit status.
        libc.__cxa_atexit(libc.fflush, None, None)
