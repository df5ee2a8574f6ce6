"""Measurement in a child process, with a timeout and a memory limit. Requires Linux."""

import multiprocessing
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from harness import format_duration, time_call, trace_peak_bytes
from numba.core import event

import probfs

#: A shorter call is repeated, and its allocations are traced in a separate run.
FAST_CALL_SECONDS = 1.0
_MAX_MEMORY_BYTES = 8e9
_MIN_REPEAT_SECONDS = 0.1
_SETUP_TIMEOUT = 180
_POLL_INTERVAL = 0.005
_MAX_NOTE_LENGTH = 200


class Measurement(NamedTuple):
    """The result of one run. After a timeout, ``seconds`` is a lower bound. "refused" means an InputError."""

    status: Literal["done", "timeout", "refused", "error"]
    seconds: float = 0.0
    first_call_seconds: float = 0.0
    peak_bytes: int = 0
    note: str = ""

    @property
    def has_duration(self):
        return self.status in ("done", "timeout")

    def format_time(self):
        if not self.has_duration:
            return "refused" if self.status == "refused" else "**ERROR**"
        return ("> " if self.status == "timeout" else "") + format_duration(self.seconds)


_OUT_OF_MEMORY = Measurement("error", note=f"needs over {_MAX_MEMORY_BYTES / 1e9:g} GB")


def measure_call(setup, timeout, memory_mode=None, repeat_seconds=0):
    """Time ``call()`` in a forked process, where ``call, describe_result = setup()``.

    ``describe_result(result)`` returns the note. ``memory_mode="trace"`` measures the peak of traced allocations.
    "auto" does so for a fast call, and otherwise avoids a second run by reporting the growth of private resident
    memory. ``repeat_seconds`` forces repeated calls for that duration.
    """
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(
        target=_run_child, args=(setup, memory_mode, repeat_seconds, sender)
    )
    child.start()
    sender.close()
    try:
        return _monitor_call(child.pid, receiver, timeout)
    except EOFError:
        child.join()
        return Measurement("error", note=f"exited with code {child.exitcode}")
    finally:
        _kill_process_group(child.pid)
        child.kill()
        child.join()


def _monitor_call(pid, receiver, timeout):
    """Poll the child, which sends (phase, resident bytes) as each phase starts, and finally a Measurement."""
    phase = "setup"
    phase_start_time = time.perf_counter()
    baseline_bytes = _read_memory_usage(pid, "RssAnon")
    growth_bytes = 0
    while True:
        if receiver.poll(_POLL_INTERVAL):
            message = receiver.recv()
            if isinstance(message, Measurement):
                return message._replace(peak_bytes=message.peak_bytes or growth_bytes)
            phase, resident_bytes = message
            phase_start_time = time.perf_counter()
            if phase == "call":
                baseline_bytes = resident_bytes
                growth_bytes = 0
        growth_bytes = max(growth_bytes, _read_memory_usage(pid, "RssAnon") - baseline_bytes)
        seconds = time.perf_counter() - phase_start_time
        if growth_bytes > _MAX_MEMORY_BYTES:
            return _OUT_OF_MEMORY
        if phase == "call" and seconds > timeout:
            return Measurement("timeout", seconds, peak_bytes=growth_bytes)
        if seconds > max(_SETUP_TIMEOUT, 3 * timeout):
            return Measurement("error", note=f"timed out in the {phase} phase")


def _run_child(setup, memory_mode, repeat_seconds, sender):
    os.setpgid(0, 0)  # Its worker processes are then killed with it.
    for stream in (sys.stdout, sys.stderr):  # Some peers print progress messages.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    try:
        sender.send(_measure_in_child(setup, memory_mode, repeat_seconds, sender))
    except probfs.InputError as error:
        sender.send(Measurement("refused", note=_shorten_text(error)))
    except BaseException as error:  # A Rust panic is not an Exception.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        note = f"{type(error).__name__}: {_shorten_text(error)} ({Path(frame.filename).name}:{frame.lineno})"
        sender.send(Measurement("error", note=note))


class _CompilationListener(event.Listener):
    """Suspends the timeout when a call triggers compilation, because that call is discarded."""

    def __init__(self, sender):
        self.sender = sender
        self.has_compiled = False

    def on_start(self, _):
        self.has_compiled = True
        self.sender.send(("compilation", 0))

    def on_end(self, _):
        pass


def _measure_in_child(setup, memory_mode, repeat_seconds, sender):
    call, describe_result = setup()
    for _ in range(2):
        with event.install_listener("numba:compile", _CompilationListener(sender)) as listener:
            sender.send(("call", _read_memory_usage(os.getpid(), "RssAnon")))
            first_call_seconds, result = time_call(call, min_seconds=0)
        if not listener.has_compiled:
            break
    sender.send(("repetition", 0))
    note = describe_result(result)
    del result
    is_fast = first_call_seconds < FAST_CALL_SECONDS
    seconds = first_call_seconds
    if is_fast or repeat_seconds:
        seconds = min(seconds, time_call(call, repeat_seconds or _MIN_REPEAT_SECONDS)[0])
    is_traced = memory_mode == "trace" or (memory_mode == "auto" and is_fast)
    return Measurement("done", seconds, first_call_seconds, trace_peak_bytes(call) if is_traced else 0, note)


def measure_program(arguments, timeout, describe_output=None, environment=None, retry_if_compiled=True):
    """Measure the time and peak resident memory of ``python *arguments`` in a temporary directory.

    ``describe_output(directory, output)`` returns the note. With ``retry_if_compiled``, a run that reports
    compilation is discarded and repeated.
    """
    with tempfile.TemporaryDirectory() as directory, tempfile.NamedTemporaryFile() as log_file:
        log_path = Path(log_file.name)

        def needs_retry():
            return retry_if_compiled and b"Compiling" in log_path.read_bytes()

        def has_timed_out(seconds):
            return seconds > timeout and (seconds > timeout + _SETUP_TIMEOUT or not needs_retry())

        with subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=directory,
            # The traceback distinguishes an InputError from other failures.
            env=os.environ | {"PROBFS_TRACEBACK": "1"} | (environment or {}),
            stdout=log_file,
            stderr=log_file,
            process_group=0,
        ) as child:
            try:
                measurement = _monitor_program(child, has_timed_out)
            finally:
                _kill_process_group(child.pid)
        if measurement.status != "done":
            return measurement
        output = log_path.read_text()
        if child.returncode:
            last_line = output.strip().rpartition("\n")[2] or f"exit code {child.returncode}"
            _, separator, message = last_line.partition("InputError: ")
            return Measurement("refused" if separator else "error", note=_shorten_text(message or last_line))
        if needs_retry():
            return measure_program(arguments, timeout, describe_output, environment, retry_if_compiled=False)
        return measurement._replace(note=describe_output(Path(directory), output) if describe_output else "")


def _monitor_program(child, has_timed_out):
    start_time = time.perf_counter()
    peak_bytes = 0
    while child.poll() is None:
        peak_bytes = max(peak_bytes, _read_memory_usage(child.pid, "VmHWM"))
        if peak_bytes > _MAX_MEMORY_BYTES:
            return _OUT_OF_MEMORY
        seconds = time.perf_counter() - start_time
        if has_timed_out(seconds):
            return Measurement("timeout", seconds, peak_bytes=peak_bytes)
        time.sleep(_POLL_INTERVAL)
    return Measurement("done", time.perf_counter() - start_time, peak_bytes=peak_bytes)


def prepare_parent_process():
    """Initialise numba once for all forked children, and make SIGTERM also kill the running child."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    probfs.AnovaFilter(n_features=1).fit([[0, 1], [1, 3], [2, 0], [4, 1]], [0, 0, 1, 1])


def _read_memory_usage(pid, field):
    """Return a field of /proc/PID/status in bytes, or 0 if the process has exited."""
    with suppress(OSError):
        match = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        return 1024 * int(match[1]) if match else 0
    return 0


def _kill_process_group(group_id):
    with suppress(ProcessLookupError):
        os.killpg(group_id, signal.SIGKILL)


def _shorten_text(text):
    line = " ".join(str(text).split())
    return line if len(line) <= _MAX_NOTE_LENGTH else line[:_MAX_NOTE_LENGTH] + "..."
