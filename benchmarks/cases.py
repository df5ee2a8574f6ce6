"""A benchmark case: probfs is measured first, then each peer for as long as is needed to bound the speedup."""

import importlib
from collections.abc import Callable
from typing import NamedTuple

from harness import format_ratio
from runner import Measurement

#: The speedup that every case should reach, unless probfs takes at most NEGLIGIBLE_SECONDS.
TARGET_SPEEDUP = 2
NEGLIGIBLE_SECONDS = 0.01


class Peer(NamedTuple):
    """``measure(timeout)`` returns the peer's Measurement, which is cached by interface, input and ``name``."""

    name: str
    measure: Callable
    module: str = "sklearn"
    #: How the duration is extrapolated, if only part of the work is run.
    estimation_note: str = ""


class Case(NamedTuple):
    """``measure(timeout)`` returns the Measurement of probfs."""

    interface: str
    method_name: str
    input_name: str
    measure: Callable
    peers: list

    @property
    def key(self):
        return self.interface, self.method_name, self.input_name


class CaseResult(NamedTuple):
    """``peer_results`` is a list of (Peer, Measurement)."""

    case: Case
    measurement: Measurement
    peer_results: list

    @property
    def fastest_peer_result(self):
        """The (Peer, Measurement) with the shortest duration, or (None, None)."""
        results = [(peer, measurement) for peer, measurement in self.peer_results if measurement.has_duration]
        return min(results, key=lambda result: result[1].seconds, default=(None, None))

    @property
    def speedup(self):
        """The fastest peer's duration over that of probfs; None if no peer ran or both timed out."""
        peer, peer_measurement = self.fastest_peer_result
        if peer is None or "done" not in (peer_measurement.status, self.measurement.status):
            return None
        return peer_measurement.seconds / self.measurement.seconds

    @property
    def misses_target(self):
        if self.speedup is None:
            return False
        return self.speedup < TARGET_SPEEDUP and self.measurement.seconds > NEGLIGIBLE_SECONDS

    def format_speedup(self):
        if self.speedup is None:
            return ""
        peer, peer_measurement = self.fastest_peer_result
        text = format_ratio(self.speedup) + (" est." if peer.estimation_note else "")
        if self.measurement.status == "timeout":
            return f"< {text}"
        return f"> {text}" if peer_measurement.status == "timeout" else text

    def format_peer(self):
        peer, measurement = self.fastest_peer_result
        if peer:
            suffix = f" ({peer.estimation_note})" if peer.estimation_note else ""
            return f"{peer.name} {measurement.format_time()}{suffix}"
        failures = (f"{peer.name} failed: {measurement.note[:90]}" for peer, measurement in self.peer_results)
        return "; ".join(failures) if self.case.peers else "none"


def run_case(case, timeout, min_peer_timeout, peer_cache):
    """Measure probfs and its peers. ``peer_cache`` is a dict that is shared between cases."""
    measurement = case.measure(timeout)
    peer_results = []
    peer_timeout = max(min_peer_timeout, _compute_peer_timeout(case, measurement))
    for peer in case.peers if measurement.has_duration else []:
        peer_measurement = _measure_peer(case, peer, peer_timeout, peer_cache)
        peer_results.append((peer, peer_measurement))
        if peer_measurement.status == "done":
            # A later peer matters only if it is faster. The margin allows for a slow first call.
            peer_timeout = min(peer_timeout, max(min_peer_timeout, 1.5 * peer_measurement.seconds))
    return CaseResult(case, measurement, peer_results)


def _compute_peer_timeout(case, measurement):
    """Return five times the duration of probfs, up to 3 s, or longer if needed to verify TARGET_SPEEDUP."""
    timeout = min(5 * measurement.seconds, 3)
    if measurement.status == "done" or all(peer.estimation_note for peer in case.peers):
        return max(timeout, 1.1 * TARGET_SPEEDUP * measurement.seconds)
    return timeout


def _measure_peer(case, peer, timeout, peer_cache):
    key = case.interface, case.input_name, peer.name
    cached_measurement = peer_cache.get(key)
    if cached_measurement is None or (
        cached_measurement.status == "timeout" and cached_measurement.seconds < timeout
    ):
        try:
            importlib.import_module(peer.module)  # Forked children then inherit the import.
        except ImportError:
            return Measurement("error", note="not installed")
        peer_cache[key] = peer.measure(timeout)
    return peer_cache[key]
