"""Scenario keys in words and units, for the axes and legends of a figure."""

_UNITS = {
    "dbm_hz": "dBm/Hz",
    "bps_hz": "bit/s/Hz",
    "per_km2": "per km²",
    "m_s": "m/s",
    "dbm": "dBm",
    "db": "dB",
    "hz": "Hz",
    "mw": "mW",
    "s": "s",
    "m": "m",
    "j": "J",
    "bits": "bits",
    "slots": "slots",
}
_WORDS = {
    "covertness.epsilon": "covertness ε",
    "jamming.enabled": "jamming",
    "trust.enabled": "trust",
    "wardens.colluding": "colluding wardens",
    "wardens.strategy": "warden",
    "radio.samples": "samples in a hop",
    "channel.correlation": "fading correlation",
    "channel.fading.m": "Nakagami m",
    "channel.fading.k_factor_db": "Rician K-factor",
    "source.message_slots": "message length",
    "source.traffic.message_bits": "message length",
    "source.traffic.rate_hz": "message rate",
    "control.rounds": "rounds of announcements",
}
_SILENT = ("radio", "channel", "topology", "kind", "strategy", "covertness")  # They add nothing to a key's own name.
_SPELLING = {"max": "maximum", "csi": "CSI", "sinr": "SINR", "psd": "density", "wardens": "warden", "flows": "flow"}


def _words_and_unit(key: str) -> tuple[str, str]:
    *tables, name = key.split(".")
    suffix = next((suffix for suffix in _UNITS if name.lower().endswith(f"_{suffix}")), "")
    own = name[: -len(suffix) - 1] if suffix else name
    parts = [_SPELLING.get(table, table) for table in tables if table not in _SILENT]
    parts += [
        word if word in ("wardens", "flows") else _SPELLING.get(word, word) for word in own.split("_") if word != "kind"
    ]
    return _WORDS.get(key.lower().removesuffix(".kind"), " ".join(parts)), _UNITS.get(suffix, "")


def axis_label(key: str) -> str:
    """Such as "relay noise figure (dB)"."""
    words, unit = _words_and_unit(key)
    return f"{words} ({unit})" if unit else words


def legend_entry(key: str, value: object) -> str:
    """Such as "relay noise figure 13 dB", "8 relays" or "jamming off"."""
    words, unit = _words_and_unit(key)
    if key in ("policy", "warden"):
        return str(value)
    if str(value) in ("True", "False"):
        return f"{words} {'on' if value else 'off'}"
    shown = f"{value:g}" if isinstance(value, float) else str(value)
    if key == "covertness.epsilon":
        return f"ε = {shown}"
    return f"{shown} {words}" if key.startswith("topology.") and shown.isdigit() else f"{words} {shown} {unit}".rstrip()
